import pytest

from experiments.models import dictionary, geodesics, rbm


def test_dictionary_table(capsys):
    dictionary.main(["--quick"])
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines()[2:]]
    errors = {row[2].strip(): float(row[3]) for row in rows}
    assert min(errors, key=errors.get) == "Wasserstein"


@pytest.mark.filterwarnings("ignore:The fit did not converge")
@pytest.mark.parametrize(("module", "row"), [(geodesics, "Bumps"), (rbm, "tuned")])
def test_mnist_experiments_print_their_tables(module, row, data_home, capsys):
    module.main(["--quick"])
    table = capsys.readouterr().out
    assert row in table
    assert "nan" not in table
