#!/bin/bash
# Makes FOLDER/python, which runs a board's Python and libraries under QEMU.
# usage: emulated-python.sh SYSTEM FOLDER
set -euo pipefail

system=$1 folder=$(realpath --canonicalize-missing "$2")
here=$(dirname "$0")

# The product's dependencies, and any further requirements, as aarch64 wheels.
install_libraries() {
    local version=$1 site=$2
    shift 2
    python -c 'import sys, tomlkit; print(*tomlkit.load(sys.stdin)["project"]["dependencies"], sep="\n")' \
        <"$here/../pyproject.toml" >"$folder/requirements.txt"
    pip install --quiet --no-compile --target "$site" --only-binary :all: --python-version "$version" \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        --requirement "$folder/requirements.txt" "$@"
}

rm -rf "$folder"
"$here/need-packages.sh" debian-archive-keyring qemu-user
# A Cortex-A53 has only ARMv8.0, so newer instructions trap as they would on a Pi 3.
emulator="qemu-aarch64 -cpu cortex-a53"
interpreter=usr/bin/python3

case $system in
aarch64) # 64-bit Raspberry Pi OS Bookworm, with numpy held as install.sh holds it
    "$here/need-packages.sh" gcc-aarch64-linux-gnu
    "$here/sysroot.sh" arm64 bookworm "$folder" python3 libpython3-dev libc6-dev libstdc++6
    install_libraries 3.11 "$folder/usr/lib/python3/dist-packages" 'numpy==1.24.*' pytest
    ;;
aarch64-trixie)
    "$here/sysroot.sh" arm64 trixie "$folder" python3 libstdc++6
    install_libraries 3.13 "$folder/usr/lib/python3/dist-packages" 'numpy==2.2.*'
    ;;
aarch64-cp310) # JetPack 6's Python, which no Debian release has
    "$here/sysroot.sh" arm64 bookworm "$folder" libc6 libstdc++6
    micromamba create --yes --quiet --prefix "$folder/conda" --platform linux-aarch64 \
        --override-channels --channel conda-forge --no-pyc python=3.10
    install_libraries 3.10 "$folder/conda/lib/python3.10/site-packages"
    interpreter=conda/bin/python3.10
    ;;
armhf)
    "$here/need-packages.sh" gcc-arm-linux-gnueabihf
    "$here/sysroot.sh" armhf bookworm "$folder" \
        python3 libpython3-dev libc6-dev python3-numpy python3-pytest
    emulator="qemu-arm -cpu cortex-a7"
    ;;
*)
    echo "emulated-python.sh: no system is called $system" >&2
    exit 2
    ;;
esac

# -0 makes sys.executable a script that starts the emulator again, so subprocesses work. Python
# finds its library from where that script lies.
cat >"$folder/$interpreter-emulated" <<END
#!/bin/sh
export OPENBLAS_NUM_THREADS=1
unset OPENBLAS_CORETYPE PYTHONDONTWRITEBYTECODE
exec $emulator -L "$folder" -0 "$folder/$interpreter-emulated" "$folder/$interpreter" "\$@"
END
chmod +x "$folder/$interpreter-emulated"
ln -s "$interpreter-emulated" "$folder/python"
