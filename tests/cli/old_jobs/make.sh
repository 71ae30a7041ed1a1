#!/bin/sh
# How the files here were made, by the program of commit 883a622: make.sh PATH/TO/omnisweep
# Each job has finished 2 of its 4 frames, except for those called whole.
set -eu
program=$(realpath "$1")
cd "$(dirname "$0")"
rm -rf capture stitch stereo whole ./*.mp4* ./*.mkv*
"$program" simulate pair.json -o capture --frames 4 --width 16 --quiet
rm -r capture/truth
"$program" stitch capture -o stitch --width 32 --frames :2 --quiet
"$program" stereo capture -o stereo --frames :2 --quiet
"$program" stitch capture -o stitch.mp4 --width 32 --frames :2 --quiet
"$program" stereo capture -o stereo.mkv --frames :2 --quiet
"$program" stitch capture -o whole.mkv --width 32 --quiet
"$program" stitch capture -o whole --width 32 --write distance --quiet
rm stitch/result.json stereo/result.json stitch.mp4 stitch.mp4.json # as after a kill
