#!/bin/bash
# Builds the fuzz targets, with their seeds, into the folder $OUT. Run it from the repository's root.
# Arguments go to `cargo fuzz build`.
set -euo pipefail

cargo fuzz build --release --debug-assertions --target-dir target/fuzz "$@"
fuzz/seed
for target in $(cargo fuzz list); do
    cp target/fuzz/*/release/"$target" "$OUT/"
    zip --quiet --junk-paths --recurse-paths "$OUT/${target}_seed_corpus.zip" "fuzz/corpus/$target"
    printf '[libfuzzer]\nmax_len = 16384\n' >"$OUT/$target.options"
done
