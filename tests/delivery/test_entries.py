import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from evreport.demo import write_demo

AWKWARD = "model risk's 100% $HOME"


def test_the_cron_line_runs_the_demo_with_no_environment(tmp_path, cli):
    file = write_demo(tmp_path / AWKWARD)
    minute, hour, *days, command = cli("schedule", file, "--format", "cron", "--at", "5:30")[1].split(" ", 5)
    assert (minute, hour, days) == ("30", "5", ["*"] * 3)
    assert not re.search(r"(?<!\\)%", command)
    as_cron_passes_it = command.replace(r"\%", "%")
    done = subprocess.run(["env", "-i", "/bin/sh", "-c", as_cron_passes_it], cwd="/", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (message,) = file.parent.glob("reviews/outbox/*.eml")
    assert str(message) in done.stdout


def test_the_systemd_units_verify(project, tmp_path, cli, unavailable):
    if not shutil.which("systemd-analyze"):
        unavailable("systemd-analyze is absent")
    project.set(email={"user": "me"})
    folder = project.folder.rename(tmp_path / AWKWARD)
    assert cli("schedule", folder / "review.toml", "--format", "systemd", "-o", tmp_path / "units")[0] == 0
    service, timer = sorted((tmp_path / "units").iterdir())
    done = subprocess.run(["systemd-analyze", "verify", service, timer], capture_output=True, text=True)
    assert (done.returncode, "evreport-" in done.stderr) == (0, False), done.stderr
    assert f'''"{tmp_path}/model risk's 100%% $$HOME/review.toml"''' in service.read_text()
    assert "EVREPORT_SMTP_PASSWORD" in service.read_text()


def test_the_windows_script_quotes_its_paths(project, tmp_path, cli):
    folder = project.folder.rename(tmp_path / AWKWARD)
    script = cli("schedule", folder / "review.toml", "--format", "windows")[1]
    assert f"""-Argument '-P -m evreport run "{tmp_path}/model risk''s 100% $HOME/review.toml"'\n""" in script


def test_the_github_workflow_keeps_the_archive_between_runs(project, tmp_path, cli):
    def shell(script, folder, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {"PATH": path, "HOME": str(tmp_path), **variables}
        done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    project.set(email={"user": "me"}, schedule={"archive": "past reviews"})
    shell("git init -qb main; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a", project.folder)
    workflow = yaml.safe_load(cli("schedule", project.file, "--format", "github")[1])
    steps = {step.get("name"): step for step in workflow["jobs"]["review"]["steps"]}
    assert steps["Review"]["env"] == {"EVREPORT_SMTP_PASSWORD": "${{ secrets.EVREPORT_SMTP_PASSWORD }}"}
    review = steps["Review"]["run"] + " --period 2025-01"
    logs = []
    for runner in ("first", "second"):
        shell(f'git clone -q --depth 1 "$ORIGIN" {runner}', tmp_path, ORIGIN=project.folder.as_uri())
        scripts = (steps["Restore the archive"]["run"], review, steps["Keep the archive"]["run"])
        logs.append("".join(shell(script, tmp_path / runner, **workflow["env"]) for script in scripts))
    assert "Reviewed 2025-01" in logs[0]
    assert "2025-01 is unchanged" in logs[1]


def test_the_windows_script_sets_each_variable_that_it_uses(project, cli):
    script = cli("schedule", project.file, "--format", "windows")[1]
    assert set(re.findall(r"\$(\w+)", script)) - {"env"} == set(re.findall(r"^\$(\w+) =", script, re.MULTILINE))
