# What .ci/run and .ci/full share. Each defines its steps as functions named step_NAME, which run in
# the root of the checkout.
cd -- "$(dirname -- "$(realpath -- "$0")")/.."

if [[ -z ${HEADRACE_TEST_DATA-} && -d ../shared/conformance ]]; then
  HEADRACE_TEST_DATA=$(realpath ../shared)
  export HEADRACE_TEST_DATA
fi

# A step's log is deleted when it passes. The ends of the others come last, where they can be found.
logs=$(mktemp -d)
show_failures() {
  local log
  for log in "$logs"/*; do
    [[ -e $log ]] || continue
    echo "== ${log##*/} failed, and the later steps in its lane were not run. Its output ended:"
    tail --lines 70 "$log" | cut --characters -200
  done >&2
  rm -rf -- "$logs"
}
trap show_failures EXIT

run_steps() {
  for step in "$@"; do
    local started=$SECONDS
    "step_$step" 2>&1 | tee "$logs/$step" | sed -u "s/^/$step: /"
    rm -- "$logs/$step"
    echo "== $step passed in $((SECONDS - started)) s"
  done
}

# Each argument is a list of steps. The lists run side by side, so that no core idles while a step
# waits for its last file or test.
run_lanes() {
  local lane steps running=() status=0
  for lane in "$@"; do
    read -ra steps <<<"$lane"
    run_steps "${steps[@]}" &
    running+=($!)
  done
  for lane in "${running[@]}"; do
    wait "$lane" || status=$?
  done
  return "$status"
}
