# shellcheck shell=bash
# Calls to AWS with the instance's role. No credential is ever on a command line, where other users could read it.

metadata() {
  local base=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254} token
  local curl=(curl -fsS --noproxy '*' --max-time 5)
  token=$("${curl[@]}" -X PUT --header 'X-aws-ec2-metadata-token-ttl-seconds: 60' "${base%/}/latest/api/token") &&
    "${curl[@]}" --header @- "${base%/}/latest/meta-data/$1" <<<"X-aws-ec2-metadata-token: $token"
}

# call_aws SERVICE HOST-PREFIX REGION TARGET BODY: prints the answer of one of AWS's JSON APIs.
call_aws() {
  local role credentials domain answer
  role=$(metadata iam/security-credentials/) &&
    credentials=$(metadata "iam/security-credentials/$role") &&
    domain=$(metadata services/domain) || return
  answer=$(
    jq -r '"user = \(.AccessKeyId + ":" + .SecretAccessKey | tojson)",
      "header = \("X-Amz-Security-Token: " + .Token | tojson)"' <<<"$credentials" |
      curl -sS --fail-with-body --max-time 10 --config - --aws-sigv4 "aws:amz:$3:$1" \
        --header "X-Amz-Target: $4" --header 'Content-Type: application/x-amz-json-1.1' --data "$5" \
        "${AWS_ENDPOINT_URL:-https://$2.$3.$domain}/"
  ) && echo "$answer" && return
  # Only the first line: the rest of a signature error quotes the request, with its session token.
  jq -r '"\(.__type): \(.message // .Message // "" | split("\n")[0])"' <<<"$answer" >&2 2>/dev/null
  return 1
}
