# zsh tab.zsh FOLDER LINE...: types each line and Tab into a shell whose completions are in FOLDER,
# and prints what the line became.

zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -uD; bindkey -e"
zpty -w shell 'show() { print -r "<""<$BUFFER>"">"; BUFFER= }; zle -N show; bindkey "^T" show; print RE""ADY'
zpty -r shell text '*READY*'
for line in ${@:2}; do
    zpty -w -n shell "$line"$'\t\x14'
    zpty -r shell text '*<<*>>*'
    print -r -- ${${text##*<<}%%>>*}
done
zpty -d shell
