#!/usr/bin/env bash
# Installs what is missing of the named needs (venv, pango, fonts, r, engines, systemd), saying so first.
# Without the right to install, it prints the exact command and fails.
set -euo pipefail
python=${PYTHON:-python3}

present() {
  case $1 in
    venv) "$python" -c 'import ensurepip' ;;
    pango) pkg-config --exists pangoft2 harfbuzz-subset ||
      [ "$(PATH=$PATH:/sbin ldconfig -p | grep -oE 'libpangoft2|libharfbuzz-subset' | sort -u | wc -l)" = 2 ] ;;
    fonts) [ "$(uname)" = Darwin ] || [ -n "$(fc-list Inter)" ] ;;
    r) Rscript -e 'for (name in c("ROCR", "caret", "dplyr", "e1071")) find.package(name)' ;;
    systemd) command -v systemd-analyze ;;
    engines) java -version && { command -v initdb || ls /usr/lib/postgresql/*/bin/initdb; } ;;
  esac >/dev/null 2>&1
}

packages() {
  case $1:$2 in
    apt-get:venv) echo python3-venv ;;
    apt-get:pango) echo libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 ;;
    apt-get:fonts) echo fontconfig fonts-inter fonts-dejavu-core ;;
    apt-get:r) echo r-base-core r-cran-rocr r-cran-caret r-cran-dplyr r-cran-e1071 ;;
    apt-get:engines) echo postgresql default-jre-headless ;;
    dnf:venv) echo python3-pip ;;
    dnf:fonts) echo rsms-inter-fonts ;;
    dnf:r) echo R ;;
    dnf:engines) echo postgresql-server java-latest-openjdk-headless ;;
    brew:engines) echo postgresql openjdk@17 ;;
    *) echo "$2" ;;
  esac
}

missing=()
for need in "$@"; do present "$need" || missing+=("$need"); done
[ ${#missing[@]} -gt 0 ] || exit 0

for manager in apt-get dnf brew ""; do command -v "$manager" >/dev/null && break; done
if [ -z "$manager" ]; then
  echo "Missing: ${missing[*]}. Install them with your system's package manager, and run this again." >&2
  exit 1
fi

sudo=""
[ "$manager" = brew ] || [ "$(id -u)" = 0 ] || sudo="sudo "
names=$(for need in "${missing[@]}"; do packages "$manager" "$need"; done | xargs)
case $manager in
  apt-get) command="${sudo}apt-get update && ${sudo}apt-get install -y --no-install-recommends $names" ;;
  dnf) command="${sudo}dnf install -y $names" ;;
  brew) command="brew install $names" ;;
esac
if [ "$manager" != apt-get ] && [[ " ${missing[*]} " == *" r "* ]]; then
  command+=" && ${sudo}Rscript -e 'chooseCRANmirror(ind = 1); install.packages(c(\"ROCR\", \"caret\", \"dplyr\", \"e1071\"))'"
fi

if [ -n "$sudo" ] && ! sudo -n true 2>/dev/null; then
  # Reports are only plainer without their preferred font.
  [ "${missing[*]}" != fonts ] || { echo "For the best-looking PDF, run: $command"; exit 0; }
  printf 'Missing: %s. Run this, then try again:\n\n    %s\n\n' "${missing[*]}" "$command" >&2
  exit 1
fi
echo "Missing: ${missing[*]}. Installing with: $command"
DEBIAN_FRONTEND=noninteractive bash -c "$command"
