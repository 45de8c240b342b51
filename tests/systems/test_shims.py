"""No text reaches a batch file, whose arguments cmd.exe would cut, fill in and run."""

import json
import os
import sys

import pytest

from clawban.adapters import process
from clawban.core.errors import ClawbanError

TEXT = 'mutation {\n  a(b: "%PATH% & echo ^!")\n}'
NODE_SHIM = (
    'IF EXIST "%dp0%\\node.exe" (\r\n  SET "_prog=%dp0%\\node.exe"\r\n) ELSE (\r\n'
    '  SET "_prog=node"\r\n)\r\n'
    'title %COMSPEC% & "%_prog%"  "%dp0%\\node_modules\\@a\\run.js" %*\r\n'
)
PROGRAM_SHIM = 'CALL :find_dp0\r\n"%dp0%\\node_modules\\linear.exe"   %*\r\n'


def install_echo(path):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!{sys.executable}\nimport json, sys\nprint(json.dumps(sys.argv[1:]))")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("shim", "program", "scripts"),
    [
        (NODE_SHIM, "node.exe", ["node_modules/@a/run.js"]),
        (NODE_SHIM, "bin/node", ["node_modules/@a/run.js"]),
        (PROGRAM_SHIM, "node_modules/linear.exe", []),
    ],
)
def test_what_npms_shim_would_start_is_started(tmp_path, monkeypatch, shim, program, scripts):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    (tmp_path / "linear.CMD").write_text(shim)
    install_echo(tmp_path / program)

    printed = process.run([str(tmp_path / "linear.CMD"), TEXT]).stdout

    assert json.loads(printed) == [*(str(tmp_path / script) for script in scripts), TEXT]


@pytest.mark.parametrize("name", ["gh.cmd", "gh.BAT", "gh.cmd. "])
@pytest.mark.parametrize("start", [process.run, lambda words: process.LineProcess(words, "gh")])
def test_any_other_batch_file_is_refused(tmp_path, name, start):
    install_echo(tmp_path / name)

    with pytest.raises(ClawbanError, match="is a batch file"):
        start([str(tmp_path / name), TEXT])


def test_a_text_that_no_command_line_holds_is_called_too_long():
    with pytest.raises(ClawbanError, match="too long"):
        process.run([sys.executable, "x" * 3_000_000])
