#!/bin/sh
# Usage: follow-backends [FILE]
# Replaces the servers below each "# follow NAME PORT" of HAProxy's configuration with those in
# NAME's TXT record. Without a good answer they stay, so HAProxy never needs DNS to start or run.
set -euf
config=${1:-/etc/haproxy/haproxy.cfg}
ipv4='[0-9]{1,3}(\.[0-9]{1,3}){3}'
ipv6='[0-9a-fA-F]*:[0-9a-fA-F:.]+'

# Prints the addresses in a record, and fails unless there is exactly one list.
look_up() {
    # A long record comes as several quoted strings.
    list=$(dig +short +time=2 +tries=2 -t TXT -q "$1" </dev/null |
        sed 's/" "//g' | LC_ALL=C grep -Ex "\"backends( ($ipv4|$ipv6))*\"" | tr -d '"')
    [ "$(echo "$list" | grep -c backends)" = 1 ] && echo "${list#backends}"
}

# Prints the servers for the words of a "# follow" line.
servers() {
    if ! addresses=$(look_up "$3"); then
        echo "DNS gave no list of backends for $3, so those of port $4 stay." >&2
        return 1
    fi
    for address in $addresses; do
        case $address in
            *:*) echo "  server host-$(echo "$address" | tr : -) [$address]:$4" ;;
            *) echo "  server host-$address $address:$4" ;;
        esac
    done
}

rewrite() {
    is_replaced=false
    while IFS= read -r line || [ -n "$line" ]; do
        case $line in
            '  server host-'*) $is_replaced || printf '%s\n' "$line" ;;
            '  # follow '*)
                printf '%s\n' "$line"
                # shellcheck disable=SC2086 # The line's words are the arguments.
                if servers $line; then is_replaced=true; else is_replaced=false; fi
                ;;
            *)
                printf '%s\n' "$line"
                is_replaced=false
                ;;
        esac
    done
}

# An update would start an HAProxy that somebody has stopped.
systemctl is-active --quiet haproxy || exit 0

old=$(cat "$config")
new=$(printf '%s\n' "$old" | rewrite)

# Somebody installed another configuration while DNS was being asked.
[ "$old" = "$(cat "$config")" ] || exit 0

# After a failed reload the file is already right, so only this mark causes another try.
if [ "$new" != "$old" ] || [ -e "$config.pending" ]; then
    touch "$config.pending"
    printf '%s\n' "$new" | update-haproxy "$config"
    rm "$config.pending"
fi
