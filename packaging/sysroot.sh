#!/bin/bash
# Unpacks Debian packages of any architecture into a folder. It needs no root and runs none of them.
# usage: sysroot.sh ARCHITECTURE SUITE FOLDER PACKAGE...
set -euo pipefail

architecture=$1 suite=$2 folder=$(realpath --canonicalize-missing "$3")
shift 3

work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir -p "$work/lists/partial" "$work/archives/partial"
touch "$work/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "$("$(dirname "$0")/debian-mirror.sh") $suite main" >"$work/sources.list"

# This apt knows nothing of what the machine has installed, so it fetches every dependency.
cat >"$work/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Install-Recommends "false";
Dir::Cache "$work";
Dir::Etc { SourceList "$work/sources.list"; SourceParts "-"; };
Dir::State { Lists "$work/lists"; status "$work/status"; extended_states "$work/marks"; };
END
apt-get -qq --config-file "$work/apt.conf" --error-on=any update
apt-get -qq --config-file "$work/apt.conf" --download-only install "$@"

for merged in bin lib sbin; do
    mkdir -p "$folder/usr/$merged"
    ln -sfn "usr/$merged" "$folder/$merged"
done
for package in "$work"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink -C "$folder"
done

# An absolute link would lead out of the folder, to this machine's files.
while IFS= read -r -d '' link; do
    ln -sfn --relative "$folder$(readlink "$link")" "$link"
done < <(find "$folder" -type l -lname '/*' -print0)

# Debian's numpy finds BLAS through links that an install script would have made.
shopt -s nullglob
for library in "$folder"/usr/lib/*/{blas,lapack}/lib*.so.3; do
    ln -sf --relative "$library" "$(dirname "$library")/.."
done
