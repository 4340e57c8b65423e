import re

from streamnb.cli import main


def test_the_demo_catches_its_drift_and_recovers(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    out = capsys.readouterr().out
    assert "injected" in out
    assert "2 drift incidents" in out
    assert re.search(r"at +[89]\d\d  hue-mean: mean rose", out)
    assert re.search(r"at 1,4\d\d  errors: error rate rose", out)
    before, during, after = map(float, re.findall(r"^accuracy \S.* (\S+)$", out, re.M))
    assert during < before - 0.3
    assert after > before - 0.05
    assert "hue-mean" in (tmp_path / "streamnb-demo.html").read_text(encoding="utf-8")


def test_a_report_that_cannot_be_written_is_refused_first(tmp_path, capsys):
    assert main(["demo", "--report", str(tmp_path / "absent" / "report.html")]) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert "no folder" in err
