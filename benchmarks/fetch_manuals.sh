#!/usr/bin/env bash
# Fills FOLDER with the five PDFs of the manuals set. The gold pages are those of Debian 12's packages.
set -euo pipefail
mkdir -p "${1:?usage: fetch_manuals.sh FOLDER}"
target=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
apt-get download bash-doc debian-policy debian-reference-en gnuplot-doc r-doc-pdf
for package in *.deb; do dpkg -x "$package" .; done
cd usr/share
cp doc/bash/bashref.pdf doc/gnuplot/gnuplot.pdf R/doc/manual/R-admin.pdf debian-reference/debian-reference.en.pdf "$target"
zcat doc/debian-policy/policy.pdf.gz >"$target/policy.pdf"
