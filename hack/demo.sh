#!/usr/bin/env bash
# Shows runs that queue behind a quota, succeed and time out. Usage, from the checkout: hack/demo.sh CLUSTER_DIR NAMESPACE
set -euo pipefail

dir=$1 namespace=$2
# shellcheck source=/dev/null # make up generates this file.
. "$dir/env"

bold='' plain=''
if [ -t 1 ]; then bold=$'\e[1m' plain=$'\e[0m'; fi

print_heading() { printf '\n%s%s%s\n' "$bold" "$1" "$plain"; }

run_kubectl() { kubectl --namespace "$namespace" "$@"; }

print_command() { printf '$ kubectl -n %s %s\n' "$namespace" "$*"; }

# watch_executions prints the Executions of workflow $1 until all are in a terminal phase. On a TTY it redraws one
# table; otherwise it prints a table for each phase change.
watch_executions() {
  local selector=spec.workflowRef.name=$1 deadline=$((SECONDS + 120)) table previous_table='' phases previous_phases=''
  print_command get executions --field-selector "$selector"
  while ((SECONDS < deadline)); do
    table=$(run_kubectl get executions --field-selector "$selector")
    phases=$(awk 'NR > 1 { print $4 }' <<<"$table")
    if [ -t 1 ]; then
      [ -z "$previous_table" ] || printf '\e[%dA\e[J' "$(wc -l <<<"$previous_table")"
      printf '\e[?7l%s\e[?7h\n' "$table" # Disable line wrapping, so that each row is one line.
    elif [ "$phases" != "$previous_phases" ]; then
      printf '%s%s\n' "${previous_table:+$'\n'}" "$table"
    fi
    previous_table=$table previous_phases=$phases
    grep -qvE '^(Succeeded|Failed|Cancelled|Rejected)$' <<<"$phases" || return 0
    sleep 0.5
  done
  echo "The runs did not finish within the timeout of 120s. See kubectl -n $namespace get executions -o wide, and $dir/logs." >&2
  return 1
}

# recreate_sample deletes and reapplies the manifest $1, because an Execution from an earlier demo does not run again.
recreate_sample() {
  run_kubectl delete --filename "$1" --ignore-not-found >/dev/null
  print_command apply -f "$1"
  run_kubectl apply --filename "$1"
}

kubectl create namespace "$namespace" --dry-run=client --output yaml | kubectl apply --server-side --filename - >/dev/null

print_heading '1. Five runs share a quota of two slots. The runs without a slot are queued.'
recreate_sample config/samples/quota.yaml
watch_executions nap

print_heading '2. A step that needs a minute has a timeout of 3s.'
recreate_sample config/samples/timeout.yaml
watch_executions slow

print_heading 'The status has the failure message and the tail of the log:'
run_kubectl get execution slow-1 --output jsonpath='{.status.message}{"\n"}{.status.steps[0].log}'

print_heading 'Try next:'
cat <<END
  . $dir/env
  kubectl -n $namespace apply -f config/samples/hello.yaml
  kubectl -n $namespace get executions --watch
  kubectl -n $namespace get execution hello-1 -o yaml
  kubectl -n $namespace get executionquotas
  kubectl explain workflow.spec.steps
  make down$([ "$dir" = .local ] || echo " DIR=$dir")
END
