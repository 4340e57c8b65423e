"""The Python examples of each page run, in order, in an empty folder, and its commands parse."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page, language="python"):
    block = rf"^```{language}\n(.*?)^```"
    return re.findall(block, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


# The guides have tests of their own.
REFERENCE = [page for page in PAGES if page.parent.name != "guides"]


@pytest.mark.parametrize("page", list(filter(examples, REFERENCE)), ids=lambda page: page.name)
def test_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"^print\(.*\)  # (.*)$", example, re.MULTILINE):
            assert promised in printed


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_caught(tmp_path):
    (tmp_path / "other.md").write_text("## In river's `loop`\n\n```sh\n# comment\n```\n")
    good = ["other.md", "other.md#in-rivers-loop", "#top"]
    bad = ["gone.md", "other.md#top", "other.md#comment", "#in-rivers-loop"]
    page = tmp_path / "page.md"
    page.write_text("# Top\n" + " ".join(f"[a link]({link})" for link in good + bad))
    assert list(broken_links(page)) == bad


# What a command in the manual may begin with. Prose is valid shell, but begins otherwise.
PROGRAMS = {".venv/bin/python", "docker", "export", "pip", "python", "streamnb", "tail", "uv"}


def assert_is_shell(block):
    parsed = subprocess.run(["bash", "-n"], input=block, capture_output=True, encoding="utf-8")
    assert (parsed.returncode, parsed.stderr) == (0, "")
    for line in block.replace("\\\n", "").splitlines():
        words = [word for word in shlex.split(line, comments=True) if not re.match(r"\w+=", word)]
        assert not words or words[0] in PROGRAMS, f"not a command of PROGRAMS: {line}"


needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")


@needs_bash
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_shell_blocks_are_closed_and_hold_only_commands(page):
    fences = re.findall(r"^```(.*)", page.read_text("utf-8"), re.MULTILINE)
    assert [bool(language) for language in fences] == [True, False] * (len(fences) // 2)
    for block in examples(page, "(?:sh|bash|shell)"):
        assert_is_shell(block)


@needs_bash
@pytest.mark.parametrize(
    "block",
    ["export A_| Check | Result |\n|---|---|\n", "uv sync\nEach fuzzer ran.\n", "uv sync &&\n"],
    ids=["table", "prose", "cut short"],
)
def test_a_broken_shell_block_is_caught(block):
    with pytest.raises(AssertionError):
        assert_is_shell(block)
