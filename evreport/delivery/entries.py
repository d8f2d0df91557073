"""Entries for schedulers. Each starts `evreport run` daily, which finds out for itself whether anything is due."""

import json
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from datetime import time
from pathlib import Path

from evreport.delivery.archive import Archive
from evreport.delivery.letter import slug
from evreport.errors import InputError
from evreport.settings import Settings
from evreport.settings.data import FILE_DATABASES, PASSWORD_VARIABLE
from evreport.version import VERSION

# Never the bare name: on a package index that could be anyone's code, and the run holds secrets.
VENDORED = f"./vendor/evreport-{VERSION}-py3-none-any.whl[database,excel,rdata]"


@dataclass(frozen=True)
class Job:
    file: Path
    """Absolute."""
    settings: Settings
    at: time
    requirement: str
    """What pip installs on a machine that starts empty."""

    def __post_init__(self) -> None:
        if not f"{self.file}{self.settings.schedule.archive}{sys.executable}".isprintable():
            raise InputError(f"A scheduler cannot be given a path like {str(self.file)!r}. Rename it.")

    @property
    def name(self) -> str:
        """With the folder's, since most settings files are called review.toml."""
        return f"evreport-{slug(self.file.parent.name)}-{slug(self.file.stem)}"

    def command(self, *options: str) -> list[str]:
        # -P keeps the scheduler's working folder off Python's path.
        return [sys.executable, "-P", "-m", "evreport", "run", *options, str(self.file)]

    @property
    def variables(self) -> list[str]:
        """The secrets that a run looks for in its environment."""
        email, (scheme, is_url, _) = self.settings.email, str(self.settings.data.source).partition("://")
        names = [PASSWORD_VARIABLE] if is_url and scheme not in FILE_DATABASES else []
        if email and email.oauth:
            names += [email.oauth.client_secret_env] * (not email.oauth.command and not email.oauth.client_secret_file)
        elif email and email.login and not email.password_file:
            names.append(email.password_env)
        return names

    def reminder(self, where: str) -> str:
        return f"# The run needs {' and '.join(self.variables)}: {where}.\n" if self.variables else ""


def cron(job: Job) -> dict[str, str]:
    # Cron ends a command at a bare %, even within quotes.
    words = (r"\%".join(map(shlex.quote, word.split("%"))) for word in job.command("--quiet"))
    reminder = job.reminder("cron does not pass on your shell's variables, so set them above this line")
    return {f"{job.name}.cron": f"{reminder}{job.at.minute} {job.at.hour} * * * {' '.join(words)}\n"}


def systemd(job: Job) -> dict[str, str]:
    program, *arguments = (re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") for word in job.command())
    # Variables are expanded in the arguments only.
    command = " ".join(f'"{word}"' for word in (program, *(each.replace("$", "$$") for each in arguments)))
    secrets = job.reminder("put NAME=value lines in the file below, readable by you alone")
    secrets += f"EnvironmentFile=-%E/{job.name}.env\n" if secrets else ""
    service = f"""\
[Unit]
Description=Model review {job.name}

[Service]
Type=oneshot
{secrets}ExecStart={command}
TimeoutStartSec=12h
"""
    timer = f"""\
# Put both units in ~/.config/systemd/user, then:
#   systemctl --user enable --now {job.name}.timer && loginctl enable-linger
[Unit]
Description=Daily start of {job.name}

[Timer]
OnCalendar=*-*-* {job.at:%H:%M}:00
Persistent=true

[Install]
WantedBy=timers.target
"""
    return {f"{job.name}.service": service, f"{job.name}.timer": timer}


def windows(job: Job) -> dict[str, str]:
    def quoted(text: str) -> str:
        # PowerShell takes curly quotes for straight ones.
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"

    program, *arguments = job.command()
    execute, argument = quoted(f'"{program}"'), quoted(subprocess.list2cmdline(arguments))
    script = f"""\
# Run this in PowerShell. It asks for the account's password, so that the task also runs when no one is logged on.
{job.reminder("set them as environment variables of that account")}\
$action = New-ScheduledTaskAction -Execute {execute} -Argument {argument}
$trigger = New-ScheduledTaskTrigger -Daily -At '{job.at:%H:%M}'
$settings = New-ScheduledTaskSettingsSet -StartWhenAvailable -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
$account = Get-Credential "$env:USERDOMAIN\\$env:USERNAME"
Register-ScheduledTask -TaskName '{job.name}' -Action $action -Trigger $trigger -Settings $settings `
    -User $account.UserName -Password $account.GetNetworkCredential().Password
"""
    return {f"{job.name}.ps1": script}


def github(job: Job) -> dict[str, str]:
    """The archive lives on a branch of its own: caches and artifacts expire, and the main branch may be protected."""
    top = next((folder for folder in job.file.parents if (folder / ".git").exists()), job.file.parent)
    archive = Archive(job.file, job.settings).root
    if not archive.is_relative_to(top) or job.file.is_relative_to(archive):
        raise InputError(f"On GitHub the archive must be a folder of its own in {top}. Change schedule.archive.")
    review = job.file.relative_to(top)
    # Not the job's own name, which changes with the folder that the repository is cloned to.
    name = f"evreport-{slug(str(review.with_suffix('')))}"

    def literal(text: str) -> str:
        return json.dumps(text.replace("${{", "${{ '${{' }}"), ensure_ascii=False)

    secrets = "".join(f"\n          {each}: ${{{{ secrets.{each} }}}}" for each in job.variables)
    environment = f"\n        env:{secrets}" if secrets else ""
    wheel = "# Commit evreport's wheel too: pip wheel --no-deps --wheel-dir vendor PATH-OF-ITS-CLONE\n"
    workflow = f"""\
# Save as .github/workflows/{name}.yml. The archive is kept on the branch {name}-archive.
{wheel if job.requirement == VENDORED else ""}{job.reminder("add them to the repository's Actions secrets")}\
name: {name}
on:
  schedule:
    - cron: "{job.at.minute} {job.at.hour} * * *"
  workflow_dispatch:
permissions:
  contents: write
concurrency: {name}
env:
  REVIEW: {literal(f"./{review.as_posix()}")}
  ARCHIVE: {literal(f"./{archive.relative_to(top).as_posix()}")}
  BRANCH: {name}-archive
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - name: Refuse to publish reviews and addresses in a public repository
        run: test "$(gh api "repos/$GITHUB_REPOSITORY" --jq .private)" = true
        env:
          GH_TOKEN: ${{{{ github.token }}}}
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "{sys.version_info.major}.{sys.version_info.minor}"
      - name: Install evreport
        run: |
          sudo apt-get update
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
          python -m pip install "$REQUIREMENT"
        env:
          REQUIREMENT: {literal(job.requirement)}
      - name: Restore the archive
        id: restore
        run: |
          git config user.name evreport
          git config user.email evreport@localhost
          found=$(git ls-remote origin "refs/heads/$BRANCH")
          if [ -n "$found" ]; then
            git fetch --depth 1 origin "refs/heads/$BRANCH"
            start=FETCH_HEAD
          else
            start=$(git commit-tree -m "Start the archive" "$(git mktree </dev/null)")
          fi
          git worktree add --detach "$ARCHIVE" "$start"
      - name: Review
        run: python -P -m evreport run "$REVIEW"{environment}
      - name: Keep the archive
        if: always() && steps.restore.outcome == 'success'
        run: |
          cd "$ARCHIVE"
          git -c core.autocrlf=false add --all --force
          git diff --cached --quiet || git commit -m "Record a run"
          git push origin "HEAD:refs/heads/$BRANCH"
"""
    return {f"{name}.yml": workflow}


FORMATS = {"cron": cron, "systemd": systemd, "github": github, "windows": windows}
