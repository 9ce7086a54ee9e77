#!/bin/bash
# Installs, upgrades or removes the edge-motion service. docs/install.md has the details.
set -euo pipefail

USAGE="usage: sudo ./install.sh [WHEEL | FOLDER]   install or upgrade; without a wheel it compiles
       sudo ./install.sh --uninstall        remove the program, and keep config and data
       sudo ./install.sh --purge            remove those too"

NAME=edge-motion
CHECKOUT=$(dirname "$(realpath "$0")")
PROGRAM=/opt/$NAME
CURRENT=$PROGRAM/current
COMMAND=/usr/local/bin/$NAME
UNIT=/usr/local/lib/systemd/system/$NAME.service
CONFIG=/etc/$NAME/config.toml
STATE=/var/lib/$NAME
PYTHON=/usr/bin/python3
# How long a new version must stay up before the old one is deleted.
PROBATION_S=10

say() { echo "install.sh: $*"; }
fail() { say "$1" >&2 && exit "${2:-1}"; }

# False in the chroot of an image that is being prepared.
systemd_runs() { [[ -d /run/systemd/system ]]; }
# Not uname: 32-bit Raspberry Pi OS runs a 64-bit kernel where it can.
is_32_bit() { [[ $(dpkg --print-architecture) == armhf ]]; }
# Only the Pi 1 and the first Zero lack NEON. They are ARMv6, for which PyAV has no wheel either.
has_neon() { grep -qwE 'neon|asimd' /proc/cpuinfo; }
is_jetson() { [[ -f /etc/nv_tegra_release ]]; }
# apt's picamera2 works only with apt's numpy. Ubuntu has no picamera2, and JetPack's numpy is too
# old, so there the venv shares nothing with the system.
shares_system_packages() { ! grep -qx ID=ubuntu /etc/os-release; }
apt_has() { [[ $(apt-cache show "$1" 2>/dev/null) ]]; }

check_system() {
    command -v apt-get >/dev/null ||
        fail "this system has no apt; install with pip, as docs/install.md shows"
    apt-get -qq update || say "going on with the package lists that apt has"
    local version
    version=$(apt-cache show --no-all-versions python3 | sed -n 's/^Version: //p')
    dpkg --compare-versions "$version" ge 3.10 ||
        fail "Python 3.10 is needed, not $version; use Bookworm, Trixie or JetPack 6"
}

install_system_packages() {
    local packages=(ca-certificates passwd python3-venv)
    [[ $given ]] || packages+=(gcc libc6-dev python3-dev)
    if shares_system_packages; then
        packages+=(python3-numpy)
        if apt_has python3-picamera2; then packages+=(python3-picamera2); fi
    fi
    if is_32_bit; then packages+=(python3-opencv); fi
    if is_32_bit && ! has_neon; then packages+=(python3-av); fi
    if is_jetson; then packages+=(gstreamer1.0-tools); fi
    if is_jetson && apt_has nvidia-l4t-gstreamer; then packages+=(nvidia-l4t-gstreamer); fi
    say "installing ${packages[*]}"
    # --no-upgrade leaves alone the libraries that a running version has loaded.
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
        install --no-install-recommends --no-upgrade "${packages[@]}" >/dev/null ||
        fail "apt failed; if it gave no cause above, see /var/log/apt/term.log"
}

pip() { "$release/bin/python" -I -m pip --quiet --disable-pip-version-check --no-cache-dir "$@"; }

# In a copy, so that root leaves nothing in the checkout and no stale build gets in.
build_wheel() {
    say "compiling, which takes some minutes on a small board"
    mkdir "$TMPDIR/source"
    find "$CHECKOUT" -maxdepth 1 -type f -exec cp --target-directory "$TMPDIR/source" {} +
    tar --create -C "$CHECKOUT" --exclude '*.so' --exclude __pycache__ edge cython_src |
        tar --extract -C "$TMPDIR/source"
    local compiler=gcc
    # 32-bit Raspberry Pi OS compiles for ARMv6 unless told.
    if is_32_bit && has_neon; then compiler="gcc -march=armv7-a -mfpu=neon"; fi
    CC=$compiler pip wheel --no-deps --wheel-dir "$TMPDIR/wheels" "$TMPDIR/source"
}

install_release() {
    local from_apt='^$' held=()
    if shares_system_packages; then
        $PYTHON -m venv --system-site-packages "$release"
        held=("numpy==$($PYTHON -I -c 'import numpy; print(numpy.__version__)')")
    else
        $PYTHON -m venv "$release"
    fi
    if is_32_bit; then from_apt='^opencv'; fi
    if is_32_bit && ! has_neon; then
        from_apt='^opencv\|^av\b'
        say "this CPU gets apt's old PyAV: no clips, and on Bookworm no streams or video files"
    fi

    [[ $given ]] || build_wheel
    if [[ -f $given ]]; then
        pip install --no-deps --ignore-installed "$given"
    else
        pip install --no-deps --ignore-installed --no-index --find-links "${given:-$TMPDIR/wheels}" $NAME
    fi

    # Dependencies go in by name, since pip cannot see that apt's OpenCV meets one of them.
    say "installing libraries${held:+, with ${held[*]} held}"
    "$release/bin/python" -I -c "from importlib.metadata import requires
print(*requires('$NAME'), sep='\n')" | grep -v -e 'extra ==' -e "$from_apt" >"$TMPDIR/requirements"
    pip install --upgrade --no-warn-conflicts --prefer-binary \
        --only-binary av,numpy,opencv-python-headless --requirement "$TMPDIR/requirements" "${held[@]}"

    mkdir "$release/systemd"
    cp "$CHECKOUT/systemd/$NAME.service" "$release/systemd"
    if is_jetson; then cp "$CHECKOUT/systemd/jetson.conf" "$release/systemd"; fi
}

create_user() {
    id $NAME &>/dev/null ||
        useradd --system --user-group --home-dir $STATE --shell /usr/sbin/nologin $NAME
    usermod --append --groups video $NAME
    if is_jetson; then groupadd --system --force render && usermod --append --groups render $NAME; fi
    # The folder is the user's own, so that it can replace the config in one step.
    install --directory --owner $NAME --group $NAME --mode 750 "$(dirname $CONFIG)" $STATE
}

# A running daemon keeps its old settings while the file is wrong, but would not start again.
check_release() {
    say "checking the new version"
    runuser --user $NAME -- "$release/bin/python" -I -m edge.checkup.selftest ${was_running:+"$CONFIG"}
}

switch_to() {
    ln -sfn "$1" $CURRENT.new
    mv --no-target-directory $CURRENT.new $CURRENT
    ln -sfn $CURRENT/bin/$NAME $COMMAND
    install -D --mode 644 "$1/systemd/$NAME.service" $UNIT
    rm -rf $UNIT.d
    if is_jetson; then install -D --mode 644 "$1/systemd/jetson.conf" $UNIT.d/jetson.conf; fi
    # A power cut must not leave the link pointing at files that never reached the card.
    sync --file-system $PROGRAM
    if systemd_runs; then systemctl daemon-reload; fi
}

stays_up() {
    systemctl restart $NAME || return
    local started
    started=$(systemctl show --value --property MainPID $NAME)
    sleep $PROBATION_S
    [[ $started != 0 && $(systemctl show --value --property MainPID $NAME) == "$started" ]]
}

# Runs however the install ends: a failed step, Ctrl-C or a dropped SSH session.
clean_up() {
    trap '' HUP INT TERM PIPE
    set +e
    rm -rf "$TMPDIR"
    [[ $succeeded ]] && return
    if [[ $(readlink $CURRENT) == "$release" ]]; then
        [[ $previous ]] || return
        switch_to "$previous"
        if [[ $was_running ]]; then systemctl restart $NAME; fi
    fi
    rm -rf "$release"
    say "the install failed${previous:+; the old version stays in use}" >&2
}

install_or_upgrade() {
    given=${1:+$(realpath --canonicalize-missing -- "$1")}
    [[ -z $given || -e $given ]] || fail "there is no $1; give a wheel, or a folder of wheels" 2
    check_system
    previous=$(readlink $CURRENT || true)
    was_running='' succeeded=''
    if systemd_runs && systemctl --quiet is-active $NAME; then was_running=yes; fi

    # A venv cannot be moved, so each version is built where it will stay.
    mkdir -p $PROGRAM
    release=$(mktemp --directory "$PROGRAM/release-$(date +%Y%m%d)-XXXX")
    chmod 755 "$release"
    # Trixie keeps /tmp in memory, of which a small board has too little.
    export TMPDIR=$release/work
    mkdir "$TMPDIR"
    trap clean_up EXIT
    trap 'exit 1' HUP INT TERM

    install_system_packages
    install_release
    create_user
    check_release
    sync --file-system $PROGRAM
    switch_to "$release"
    [[ $previous ]] || systemctl --quiet enable $NAME
    if [[ $was_running ]]; then
        say "restarting the service"
        stays_up || fail "the new version does not stay up; see: journalctl --unit $NAME"
    fi
    succeeded=yes
    find $PROGRAM -mindepth 1 -maxdepth 1 -name 'release-*' ! -path "$release" -exec rm -rf {} +
    rm -rf "$TMPDIR"
    unset TMPDIR
    trap - EXIT
    say "installed $($COMMAND --version)"
}

# An upgrade leaves alone a service that someone has stopped or disabled.
start_first_time() {
    if [[ ! -e $CONFIG ]]; then
        if [[ -t 0 && -t 1 ]]; then $COMMAND setup; else say "next: sudo $NAME setup"; fi
    elif systemd_runs && ! systemctl --quiet is-active $NAME; then
        if [[ -z $previous ]] || systemctl --quiet is-failed $NAME; then
            systemctl start $NAME || fail "the service does not start; run: sudo $NAME doctor"
        else
            say "the service was not running; start it with: sudo systemctl start $NAME"
        fi
    fi
}

uninstall() {
    if [[ -e $UNIT ]]; then
        if systemd_runs; then systemctl stop $NAME; fi
        systemctl --quiet disable $NAME
    fi
    rm -rf $UNIT $UNIT.d $COMMAND $PROGRAM
    if systemd_runs; then systemctl daemon-reload; fi
}

purge() {
    rm -rf "$(dirname $CONFIG)" $STATE /etc/systemd/system/$NAME.service.d
    if id $NAME &>/dev/null; then userdel $NAME; fi
}

main() {
    case $#:${1-} in
    1:-h | 1:--help) echo "$USAGE" && return ;;
    0: | 1:--uninstall | 1:--purge | 1:[!-]*) ;;
    *) echo "$USAGE" >&2 && exit 2 ;;
    esac
    [[ $EUID == 0 ]] || fail "this needs root; run: sudo $0 $*" 2
    export PATH=/usr/sbin:/usr/bin:/sbin:/bin
    umask 022
    exec 9>/run/$NAME-install.lock
    flock --nonblock 9 || fail "another install.sh is running; wait for it"

    case ${1-} in
    --uninstall) uninstall; say "removed; $CONFIG and $STATE are kept (--purge deletes them)" ;;
    --purge) uninstall; purge; say "removed, with config and data" ;;
    *) install_or_upgrade "$@"; start_first_time ;;
    esac
}

main "$@"
