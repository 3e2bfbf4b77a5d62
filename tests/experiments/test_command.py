"""The command and its store, on a toy experiment in a stand-in for the repository."""

import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

from experiments import EXPERIMENTS
from experiments.common import ROOT, Case, Part, command, digests, table_of


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Each call's score is its number. `edit` changes a file of skpuot."""
    toy = SimpleNamespace(
        PAGE="page.md", __doc__="A toy.", calls=[], setting=1, fault={}
    )

    def measure(method, seed, setting):
        if fault := toy.fault.get((method, seed)):
            raise fault
        toy.calls.append((method, seed))
        return {"score": len(toy.calls)}

    def cases(options):
        for method in "own", "peer":
            for seed in range(options.draws):
                key = {"task": "007", "method": method, "seed": seed}
                yield Case(key, (method, seed, toy.setting), method == "peer")

    def edit(name):
        with (tmp_path / "skpuot" / name).open("a") as file:
            file.write("x = 1\n")
        digests._digest_from.cache_clear()

    toy.PARTS, toy.edit = {"toy": Part(measure, cases, draws=2)}, edit
    toy.tables = lambda results: {"scores": table_of(results["toy"])}
    toy.run = lambda *flags: command.main(["toy", *flags])
    toy.page, toy.file = tmp_path / "page.md", tmp_path / "results/toy.csv"
    toy.scores = lambda: pd.read_csv(toy.file)["score"].tolist()
    toy.page.write_text("<!-- table: scores -->\n")
    (tmp_path / "skpuot/datasets").mkdir(parents=True)
    monkeypatch.setitem(EXPERIMENTS, "toy", "")
    monkeypatch.setattr(command, "load", lambda name: toy)
    monkeypatch.setattr(command, "ROOT", tmp_path)
    monkeypatch.setattr(command, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(digests, "PACKAGE", tmp_path / "skpuot")
    return toy


def test_a_run_writes_the_page_and_is_not_repeated(toy, capsys):
    toy.run()
    toy.run()
    assert toy.scores() == [1, 2, 3, 4]
    assert "| 007  | peer   | 1    | 4     |" in toy.page.read_text()
    assert "stale" not in capsys.readouterr().err
    toy.run("--rerun", "--methods", "peer", "--draws", "1")
    assert toy.scores() == [1, 2, 5, 4]


def test_an_interrupted_run_resumes(toy):
    toy.fault = {("peer", 0): KeyboardInterrupt}
    with pytest.raises(SystemExit, match="resumes"):
        toy.run()
    toy.fault = {}
    toy.run()
    assert toy.calls == [("own", 0), ("own", 1), ("peer", 0), ("peer", 1)]


def test_other_code_renews_skpuot_and_other_data_code_the_peers_too(toy):
    toy.run()
    toy.edit("model.py")
    toy.run()
    assert toy.scores() == [5, 6, 3, 4]
    toy.edit("datasets/draw.py")
    toy.run()
    assert toy.scores() == [7, 8, 9, 10]


def test_other_settings_renew_a_case_or_are_told(toy, capsys):
    toy.run()
    toy.setting = 2
    toy.run("--no-peers")
    assert toy.scores() == [5, 6, 3, 4]
    assert "2 of 4 rows are stale" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--stored", "--keep-stale"])
def test_stale_rows_reach_the_page_only_with_a_word(flag, toy, capsys):
    toy.run()
    page = toy.page.read_text()
    toy.page.write_text("<!-- table: scores -->\n")
    toy.edit("model.py")
    toy.run(flag)
    assert (len(toy.calls), toy.page.read_text()) == (4, page)
    assert "toy.csv: 2 of 4 rows are stale" in capsys.readouterr().err


def test_fewer_draws_never_mix_old_and_new_code(toy):
    toy.run()
    toy.edit("model.py")
    toy.run("--draws", "1")
    assert toy.scores() == [5, 3, 4]


def test_a_missing_peer_keeps_its_rows_which_lack_digests(toy, capsys):
    toy.file.parent.mkdir()
    toy.file.write_text("task,method,seed,score\n007,peer,0,0.25\n007,own,0,0.5\n")
    toy.fault = {("peer", 0): ModuleNotFoundError("No module named 'rival'")}
    toy.run("--draws", "1")
    assert toy.scores() == [0.25, 1]
    said = capsys.readouterr().err
    assert "not run: No module named 'rival'" in said
    assert "1 of 2 rows are stale" in said


def test_quick_and_output_leave_the_repository_alone(toy, tmp_path, capsys):
    toy.run("--quick")
    assert "| own " in capsys.readouterr().out
    toy.run("--output", str(tmp_path / "out"))
    toy.run("--output", str(tmp_path / "out"), "--quick")
    assert pd.read_csv(tmp_path / "out/toy.csv")["score"].tolist() == [3, 4, 5, 6]
    assert not toy.file.parent.exists()
    assert "|" not in toy.page.read_text()


@pytest.mark.parametrize(
    "flags",
    [
        "--draws 0",
        "--n-jobs 0",
        "--tasks iris",
        "--parts speed",
        "--data nowhere",
        "--stored --rerun",
    ],
)
def test_bad_options_are_named(flags, toy, capsys):
    with pytest.raises(SystemExit):
        toy.run(*flags.split())
    assert flags.split()[0] in capsys.readouterr().err.splitlines()[-1]
    assert not toy.calls


def test_the_experiments_are_listed(capsys):
    command.main([])
    lines = capsys.readouterr().out.splitlines()[2:]
    assert [line.split()[0] for line in lines] == list(EXPERIMENTS)
    with pytest.raises(SystemExit, match="no experiment 'speed'"):
        command.main(["speed"])


@pytest.mark.parametrize(
    ("edited", "counts"),
    [("field/files.py", True), ("field/report.py", False), ("models/rbm.py", False)],
)
def test_the_code_is_what_the_measure_reaches(edited, counts, tmp_path, monkeypatch):
    copy = tmp_path / "experiments"
    shutil.copytree(
        ROOT / "experiments", copy, ignore=shutil.ignore_patterns("results")
    )
    monkeypatch.setattr(digests, "ROOT", tmp_path)
    arguments = copy / "field/measures.py", tmp_path / "nothing"
    before = digests._digest_from.__wrapped__(*arguments)
    (copy / edited).write_text("x = 1\n")
    assert (digests._digest_from.__wrapped__(*arguments) != before) == counts


def test_the_domains_renew_one_method(data_home, quick, capsys):
    fits = quick("domains", "--methods", "logistic")["domains"]
    assert fits["method"].tolist() == ["logistic"]
    assert "| Logistic regression |" in capsys.readouterr().out


def test_the_domains_large_fit_has_a_table(quick, capsys):
    quick("domains", "--parts", "scale")
    assert "| 200    | 300  |" in capsys.readouterr().out


def test_two_processes_print_the_same(capsys):
    flags = ["searches", "--quick", "--parts", "useless", "--draws", "2"]
    command.main(flags)
    printed = capsys.readouterr().out
    command.main([*flags, "--n-jobs", "2"])
    assert "Ranking by chance" in printed
    assert printed == capsys.readouterr().out
