# What .ci/run and .ci/full share. Each defines its steps as functions named step_NAME, which run in
# the root of the checkout.
cd -- "$(dirname -- "$(realpath -- "$0")")/.."

if [[ -z ${HEADRACE_TEST_DATA-} && -d ../shared/conformance ]]; then
  HEADRACE_TEST_DATA=$(realpath ../shared)
  export HEADRACE_TEST_DATA
fi

run_steps() {
  for step in "$@"; do
    local started=$SECONDS
    "step_$step" 2>&1 | sed -u "s/^/$step: /"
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
  ((status == 0)) || echo "== a step failed, and the later ones in its lane were not run" >&2
  return "$status"
}
