import pytest

import streamnb


def test_declared_parents_are_learned_saved_and_shown(cli, tmp_path):
    rows = [f"{n},{3 * n + 2},{'ab'[n % 3 > 0]},{'uv'[n % 5 > 0]},{n % 2}\n" for n in range(40)]
    (tmp_path / "data.csv").write_text("size,price,shop,town,label\n" + "".join(rows))
    flags = "--parents price=size --parents shop=town --save m"
    assert cli(f"run data.csv --target label {flags}").status == 0
    assert streamnb.load("m").structure == {"price": ["size"], "shop": ["town"]}
    shown = cli("inspect m").out
    assert "about 2 +3 * size" in shown
    assert "depends on town" in shown
    price = cli("inspect m --json").json["summary"]["0"]["price"]
    assert price["slopes"] == pytest.approx({"size": 3})


@pytest.mark.parametrize(("name", "kind"), [("semi", "SemiNaiveBayes"), ("aode", "AODE")])
def test_a_file_runs_on_each_model(cli, data, name, kind):
    result = cli(f"run data.csv --target label --model {name} --save m --report r.html --json")
    assert result.json["accuracy"] > 0.9
    assert cli("inspect m --json").json["model"] == kind


def test_a_cycle_and_a_merge_of_bins_are_refused(cli, data):
    assert "cycle" in cli("run data.csv --target label --parents size=zip --parents zip=size").error
    cli("run data.csv --target label --model aode --save m")
    cli("run data.csv --target label --model aode --save n")
    assert "own bins" in cli("merge m n --save both").error
