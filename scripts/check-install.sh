#!/usr/bin/env bash
# Installs the last commit as users would, from a wheel and from git, and runs the demo outside the checkout.
set -euo pipefail
checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv venv
git clone --quiet "$checkout" clone
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist ./clone
rm -rf clone
for source in dist/*.whl "git+file://$checkout"; do
  venv/bin/pip install --quiet "$source"
  venv/bin/evreport demo >/dev/null
  venv/bin/evreport run evreport-demo/review.toml
  test -s evreport-demo/review.pdf
  venv/bin/pip uninstall --quiet --yes evreport
  rm -r evreport-demo
  echo "The demo runs from $source"
done
