#compdef traceLua
# Completion of traceLua for zsh.

# Sets `specs` (the options), `first` and `kind` for a command.
_traceLua_command() {
    case $1 in
    # CASES
    *) return 1 ;;
    esac
}

local program=$words[1] kind state state_descr line curcontext=$curcontext ret=1
local -a specs first metrics
local -A opt_args

if ((CURRENT > 2)) && _traceLua_command $words[2]; then
    shift words
    ((CURRENT--))
else
    _traceLua_command run
fi
_arguments -C -s -S $specs '1: :->first' '*: :->rest' && return

[[ -n $state ]] || return 1
(($+opt_args[-e] || $+opt_args[--eval])) && state=rest
if [[ $state == first ]]; then
    _describe -t commands command first && ret=0
    [[ $kind != metrics ]] && (($#first)) && return ret
    if [[ $kind == metrics ]]; then
        metrics=(${${${(f)"$(_call_program metrics $program list -q -f csv)"}[2,-1]}%%,*})
        _describe -t metrics metric metrics && ret=0
    fi
fi
case $kind in
folders) _files -/ && ret=0 ;;
files | metrics) _files && ret=0 ;;
esac
return ret
