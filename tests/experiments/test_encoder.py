from experiments.models import encoder


def test_the_encoder_is_timed_beside_its_peer(capsys):
    encoder.main(["--quick"])
    assert capsys.readouterr().out.count("`TfidfVectorizer`") == 2
