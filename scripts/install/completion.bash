# Completion of traceLua for bash.

# Sets `options` (what the value of each is; empty for a flag), `first` and `kind` for a command.
_traceLua_command() {
    case $1 in
    # CASES
    *) return 1 ;;
    esac
}

# Offers those of the kind, or of the list of words, that start with `current`.
_traceLua_offer() {
    local how=(-W "$1")
    case $1 in
    nothing) return ;;
    metrics) how=(-W "$("$program" list -q -f csv 2>/dev/null | sed '1d; s/,.*//')") ;;
    files) how=(-f) ;;
    folders) how=(-d) ;;
    esac
    [[ ${how[0]} == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${how[@]}" -- "$current")
}

_traceLua() {
    local program=$1 current=$2 command=run first kind awaited='' count=0 word
    local -A options
    COMPREPLY=()
    _traceLua_command run
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == = ]]; then # bash makes three words of --format=json and of top=3
            awaited=${awaited:-nothing}
        elif [[ $awaited ]]; then
            awaited=
        elif [[ $word == -?* ]]; then
            awaited=${options[$word]-}
            [[ $word != -e && $word != --eval ]] || count=1
        elif [[ $command == run && $count == 0 ]] && _traceLua_command "$word"; then
            command=$word
        else
            count=$((count + 1))
        fi
    done

    if [[ $awaited ]]; then
        _traceLua_offer "$awaited"
    elif [[ $current == -* ]]; then
        _traceLua_offer "${!options[*]}"
    elif [[ $kind == metrics ]]; then
        ((count > 0)) || _traceLua_offer "$first"
        ((count > 0)) || _traceLua_offer metrics
        _traceLua_offer files
    elif [[ $first && $count == 0 ]]; then
        _traceLua_offer "$first"
    else
        _traceLua_offer "$kind"
    fi
}

complete -F _traceLua traceLua
