"""The README and the tutorial, followed step by step against an installed wheel."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILES = {"oap": "passport.oap", "json": "request.json"}


def install_wheel(root, folder):
    """A new environment that borrows this one's libraries, and not its oapc."""
    clutter = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(root, folder / "source", ignore=clutter)
    venv.create(folder / "env")
    python = folder / "env/bin/python"
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source]
    subprocess.run(build, check=True, capture_output=True)
    install = ["--python", python, "install", "--no-deps", "--no-compile", *folder.glob("*.whl")]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    identity = {
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    path = os.pathsep.join([str(python.parent), os.environ["PATH"]])
    return os.environ | identity | {"PATH": path, "PYTHONPATH": sysconfig.get_path("purelib")}


def follow(text, folder, environment):
    """Yields each command that was run."""

    def run(*command):
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    for language, body in BLOCK.findall(text):
        if language in FILES:
            (folder / FILES[language]).write_text(body)
        elif language == "diff":
            old, new = (line[1:] for line in body.splitlines())
            passport = folder / "passport.oap"
            assert old in passport.read_text()
            passport.write_text(passport.read_text().replace(old, new))
        elif language == "python":
            assert run("python", "-c", body).stderr == ""
        for entry in (
            re.split(r"^\$ ", body, flags=re.MULTILINE)[1:] if language == "console" else ()
        ):
            command, _, shown = entry.partition("\n")
            if command.startswith("cd "):
                folder /= command[3:]
                continue
            result = run(*shlex.split(command))
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
            assert re.fullmatch(pattern, result.stdout, re.DOTALL), (command, result)
            assert result.returncode in (0, 1), result
            yield command


def test_the_readme_and_the_tutorial_are_true(root, tmp_path):
    environment = install_wheel(root, tmp_path)
    for page, last in (("README.md", "oapc prove l4"), ("docs/tutorial.md", "oapc prove .")):
        (folder := tmp_path / (root / page).stem).mkdir()
        commands = list(follow((root / page).read_text(), folder, environment))
        assert commands[-1].startswith(last)
    for command in (["oapc", "conform"], ["oapc", "bench", "--level", "l5", "--html", "page.html"]):
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("pattern", ["README.md", "docs/*.md", "spec/*.md"])
def test_links_lead_somewhere(root, pattern):
    for page in root.glob(pattern):
        for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            assert not anchor or anchor in anchors(path), (page, target, anchor)
