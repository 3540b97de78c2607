# Sourced by the scripts at the top of the repository, with $root set to it.

venv=${OPGEN_VENV:-$root/.venv}

find_python() {
    for candidate in ${PYTHON:-} python3 python3.11 python3.12 python3.13; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "opgen needs Python 3.11 or later; install it, or set PYTHON to it" >&2
    return 3
}

# install [EXTRA]: installs opgen into $venv, unless that was done with today's pyproject.toml.
install() {
    stamp=$venv/installed${1:+-$1}.toml
    if cmp -s "$root/pyproject.toml" "$stamp"; then
        return
    fi
    echo "Installing opgen${1:+[$1]} into $venv" >&2
    if [ ! -x "$venv/bin/pip" ]; then
        python=$(find_python) || exit 3
        "$python" -m venv "$venv" >&2 || exit 3
    fi
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$root${1:+[$1]}" >&2 || exit 3
    cp "$root/pyproject.toml" "$venv/installed.toml"
    cp "$root/pyproject.toml" "$stamp"
}
