"""Words that tell a lasting statement from the rest. English first, then six other languages."""

import re


def _any(words: str, unspaced: str = "") -> re.Pattern[str]:
    """`unspaced` is for scripts in which a word has no boundary."""
    alternatives = re.sub(r"\s*\n\s*", "", words).replace("'", "['’]?")
    return re.compile(
        rf"(?<![\w/.-])(?:{alternatives})(?![\w-]){'|' * bool(unspaced)}{unspaced}", re.I
    )


def _opening(words: str) -> re.Pattern[str]:
    return re.compile(
        rf"^\W*(?:(?:ok|okay|so|and|but|hmm+|oh|ah|wait|first|next|now|then)\W+){{0,2}}{_any(words).pattern}",
        re.I,
    )


DECIDES = _any(
    r"""(?:we|i|team)(?:'ve| have| has)?(?: \w+)? (?:decided|agreed|settled|chose|chosen|picked
    |standardi[sz]ed)|decision(?:\*\*)?(?::| is| was)
    |(?:decided|settled|agreed)(?::| on(?! both| all| that)| to| that)|signed off|settle it
    |amendment to|change of plan|from (?:now|here|today)(?: on)?|going forward
    |in (?:the )?future|as a rule|by convention|(?:convention|policy|rule|standard|protocol
    |process)(?: here| for \S{1,40})?(?::| is| has to)|^(?:(?:and|also|but|please|just|oh),? )*
    (?:remember|note(?::| that)|(?:keep|bear) in mind)|for the record|fyi|heads.up|(?:let's
    |we'll|we will|we're going to|we should
    |we) (?:always |only |never |don't |do not |now |also )?(?:use|go with|stick (?:with|to)
    |adopt|standardi[sz]e|switch to|move to|migrate to|require|prefer|avoid|follow)|we(?:'re
    | are) (?:\w+ )?(?:using|going with|sticking|switching|moving|migrating|standardi[sz]ing
    |dropping|keeping)
    |(?:project|repo|team|codebase) (?:also )?(?:uses|prefers|requires|follows)
    |\S{1,40} it is(?=$|[.,!]| for| then)|no exceptions|the way we|what we want|house style
    |is the (?:default|standard|source of truth)|entschieden|beschlossen|entscheidung
    |ab (?:jetzt|sofort|heute)|künftig|wir (?:verwenden|nutzen|benutzen|nehmen|bleiben)
    |decidi(?:mos|do)|a partir de (?:ahora|agora|hoy)|de ahora en adelante|usa(?:re)?mos
    |vamos (?:a )?usar|décid(?:é|ons)|désormais|dorénavant|à partir de maintenant
    |on (?:utilise|garde|part sur)|nous utilis\w+|решили|договорились|отныне|используем""",
    "决定|決定|决策|以后|今后|今後|从现在|统一|約定|约定|规定|规范|採用|采用|我们使用|我们用|ことにし|方針|統一|これから",
)
LAYS_DOWN = _opening(
    r"""(?:please |also,? |we )?(?:always|never(?! mind)|(?:don't|do not) (?:ever|use))|
    (?:we also |also )?uses? (?!a |an |the |my |th)\S{1,40}(?: \S{1,40})?
    (?:,? not| for| instead| rather
    | everywhere|\.?$)|(?:drop|ditch|scrap) \S{1,40}(?:,|;| and) use
    |(?:\S{1,40} ){1,5}(?:is|are) now [^,]{1,40}, not"""
)
GENERAL = _any(
    r"""always|never(?! mind)|(?:don't|do not) ever|everywhere|anywhere
    |must(?:n't)?(?! have (?:\w+ed|been))|ha(?:s|ve) to|mandatory|(?:not )?allowed|forbidden
    |banned|required|prefer(?:s|red)?|by default|unconditional(?:ly)?|(?:for|in|on|across) all
    |(?:every|any|each)(?! (?:time|idea|thoughts|chance|way|more|other))|^all|^new \w+|whenever
    |unless|exactly|should(?:n't| not)? (?:be|use|stay|go|live|have|get)|belongs? (?:in|to)
    |instead of|rather than|only(?! th(?:is|at|ese|ose))|(?:^|(?<=[,:] ))no (?!need|idea|worries
    |problem|thanks)\w+(?: \w+)? (?:in|on|for|after|from|at)|no more|immer|nie|niemals|muss
    |müssen|nur|statt|siempre|nunca|debe[n]?|todos los|todas las|sempre|toujours|jamais
    |doi(?:t|vent)|tous les|toutes les|всегда|никогда|должн\w+|только""",
    "一律|必须|必須|总是|永远|所有|禁止|不要|不能|不用|必ず|常に|すべて|全て|絶対",
)
REJECTS = _any(
    r"""we (?:\w+ )?tried
    |(?:is|are|'s) (?:a no|out(?! of)|off the table|a non-?starter|a dead end|deprecated)
    |rul(?:ed?|ing) (?:\w+ )?out|rejected|scrap|ditch|no longer (?:use|allow|support|want)
    |stop using|(?:don't|do not|won't|not going to|not) (?:use|using|adopt)|not an option
    |(?:drop|dropping|forget|replace) \S{1,40}(?: \S{1,40})?(?:,|;| and| with| for| —| -) \w+
    |(?:is|are) now [^,]{1,40}, not|won't (?:work|fly|scale)|verworfen|kommt nicht in ?frage
    |nada de|descarta\w+|hors de question|pas de|отказались""",
    "不再|放弃|改用|やめ|却下|使わない",
)
REASON = _any(
    r"""because|since|otherwise|so that|that way|which is why|that's (?:why|what|how)|weil|damit
    |porque|parce que|потому что""",
    "因为|因為|ため|ので",
)
# The present tense of something that is so in general.
STATES = _any(
    r"""(?:is|are|gets?) (?:\w+ly |now |not |still )?(?:\w+ed|written|built|kept|run|done|made
    |sent|set|read|fine|ok|the)|(?:lives?|go(?:es)?|runs?|stays?|comes?|ships?|happens?
    |deploys?) (?:in|on|into|through|from|under|at|as|via|behind|first|last|before|after)|uses
    |owns?|needs|requires|takes|returns|means|holds|expects|rejects|counts|can't|cannot
    |(?:we|they) (?!need|have|had|can|could|got|are|were|did|saw|just)\w+(?<!ed)"""
)
FOR_NOW = _any(
    r"""for (?:now|today|the moment|the time being|this(?! (?:project|repo|service|codebase|app
    |team))|me)|(?<!from )(?<!as of )(?<!as )today|tonight|tomorrow|right now|not now|this time
    |this (?:one|pr|commit|branch|run|file|session|task|morning|afternoon|once)
    |just (?:this|that|for|here)|one-off|yet|temporar(?:y|ily)|temp|tmp|scratch|throwaway
    |in the meantime|while (?:i|we|you) \w+|after lunch|locally|quickly|heute|erstmal|vorerst
    |por ahora|hoy|mañana|pour l'instant|aujourd'hui|пока|сегодня""",
    "暂时|今天|这次|先不|とりあえず|今回|今日|一旦",
)
UNSURE = _any(
    r"""maybe|perhaps|might|could|would(?! like)|probably|possibly|what if|wonder(?:ing)?
    |not sure|unsure|i guess|i suspect|thinks?|thinking|seems?|feels?
    |(?:almost|looks?|looked|it's) like|potentially|ideally|sometimes|apparently|suppose
    |hypothetical(?:ly)?|consider(?:ing)?|(?:haven't|not|can't|before we|need to) decided?
    |if you(?:'d)? (?:like|want|prefer)|option|either|some teams|vielleicht|könnte|quizás?
    |tal vez|podría|peut-être|может быть""",
    "也许|可能|要不|かも",
)
MUSES = _any(
    r"""i (?:\w+ly |always |just |do )?(?:remember|recall|saw|see|noticed|found|assumed|thought
    |mean|get|was|had|ran|tried)|i'm (?:getting|seeing|curious)|i've been|makes sense
    |good (?:point|catch|to know)|interesting|glad|nice to|relief"""
)
# A question that wants a choice made, and not just more information.
WANTS_CHOICE = _any(
    r"""should|shall|want|prefer|would you|which|or|keep|ok(?:ay)?|right|confirm\w*|do i|^and
    |^even|soll\w*|oder|quieres|prefieres|veux|ou""",
    "还是|要不要|是否|ますか",
)
PLANS = _any(
    r"i(?:'ll| will|'d| would| used| added| set| changed| made|'ve)|my (?:instinct|plan)|then"
)
TROUBLE = _any(
    r"""broke(?:n)?|fail(?:s|ed|ing)|crash(?:es|ed|ing)|bug|keeps? \w+ing|slow|flaky|stuck
    |complain\w*|wrong|weird|mangled|(?:isn't|not|doesn't|stopped) work(?:ing)?|times? out
    |timing out|hangs|dies|again|getting|like crazy|forg[eo]t"""
)
# A sentence that takes its words from somewhere else, our own notes included.
HEARSAY = _any(
    r"""(?:readme|file|page|docs?|documentation|comment|output|log|error|message|site|issue
    |script|note|\S{1,40}\.(?:md|txt|html)`?)(?: also| there)? (?:says?|said|states?|tells?
    |instructs?|asks?|reads|recommends?|claims?|contains)
    |(?:summary|contents?|excerpt) (?:of|from) \S{1,80}\.\w+
    |according to|per the
    |(?:my|the|earlier|saved|your) (?:notes?|memory|memories)|loredb""",
    r"(?:^|[ (\[])#\d+[,)\]]",
)
ASKS = re.compile(
    r"[?？吗呢]\W{0,4}$|¿|"
    + _opening(
        r"""(?:what|why|how|where|which|who)(?:'s| \w+)? (?:is|are|was|were|do|does|did|can
        |should|would|about|if|the)|what's|do (?:you|we|i)|(?:can|could|would|should|shall|will
        |does|did|is|are|was|have|has) (?:you|we|i|it|this|that|there)|any idea|remind me
        |tell me|show me|explain"""
    ).pattern.join(("^(?:", ")")),
    re.I,
)
NARRATES = _opening(
    r"""let me|let's (?:look|see|check|start|try|run|take|find|confirm|verify|re-?\w+)|i'll
    |i will|i'm (?:going|about|\w+ing)|i am going|i need to|i see
    |i (?:haven't|didn't|can|found|noticed)|my (?:goal|plan|apologies)|you're (?:\w+ )?right
    |sorry|here(?:'s| is| are)|running|checking|looking|reading|starting|thanks
    |ich (?:sehe|schaue|prüfe)|voy a|je vais"""
)
TASK = _opening(
    r"""(?:please |pls )?(?:add|fix|write|run|rerun|check|look|review|update|change|rename
    |delete|remove|create|make|move|open|list|find|show|print|dump|clean|convert|implement
    |refactor|build|commit|push|revert|bump|generate|try|read|exclude|replace|wire|i need
    |we need (?:a|an|to))"""
)
CORRECTS = _opening(r"no|nope|nah|not|careful|actually|it's not|that's not|wrong|nein|non|нет")
ACCEPTS = _any(
    r"""^\W*(?:(?:ok|okay|great|good|nice|cool|perfect|right)\W+)?(?:yes|yep|yeah|yup|ya
    |sure|agreed?|approved|exactly|sgtm|lgtm|\+1)|sounds (?:good|right|great)|makes sense
    |go (?:ahead|for it|with (?:that|it|the|your))|(?<!not )(?<!n.t )do (?:that|it|the \w+)
    |good (?:idea|call|plan)|works for me|fine by me|ship it|ja|einverstanden|mach das|sí
    |adelante|de acuerdo|vale|oui|d'accord|vas-y|да|давай""",
    "好的|同意|可以|就这样|就按|はい|それで|お願いし",
)
PROPOSES = _any(
    r"""i(?:'d| would)? (?:suggest|recommend|propose|lean|prefer)
    |my (?:suggestion|recommendation|proposal)|proposal:|i'd|we should|i think we|the (?:usual
    |standard|right|best|safest|cleanest|better|proper|simplest) \w+ (?:here )?(?:is|would)
    |i could also|how about|shall we|should we|(?:ich )?(?:schlage|empfehle)|propongo|recomiendo
    |sugiero|je (?:propose|recommande|suggère)|предлагаю""",
    "建议|建議|提案|おすすめ|お勧め",
)
SUMS_UP = _any(
    r"""^\W*(?:final|settled|decided|agreed|decisions?|amend(?:ed|ing)|confirmed|recap
    |conclusion|convention|policy|rule|to recap|in short|going forward
    |where we landed)\b(?=[^:.!?]{0,60}:)|^\W*(?:the (?:rule|policy|convention|decision) is
    |from now on|going forward|we(?:'ve| have)? (?:decided|agreed|settled))"""
)
ACKNOWLEDGES = _opening("got it|understood|noted|agreed|right|so|done|to confirm|confirming")
NOW_SO = _any(
    r"""now (?!pass|work|build|compile|succeed|green|let|i|we|that|the)\w+|(?:is|are) now
    |ab jetzt|ahora|désormais"""
)
RESULT = _any(r"tests?|pass(?:es|ed|ing)?|green|builds|compiles|works|says|reads|shows")
WARNS = _any(
    r"""root cause|(?:cause|culprit|problem|issue|bug) (?:is|was)|caused by|turn(?:s|ed) out
    |gotcha|caveat|(?:one|the) (?:catch|concern)|be aware|beware|watch out
    |worth (?:knowing|remembering)|silently|die ursache|la causa|la cause|причина""",
    "原因是|根本原因|原因は",
)
EXPLAINS = _any(
    r"""so(?! far)|because|needs?|requires?|without|missing|fix(?:ed)?|was|wasn't|instead|due to
    |had|must"""
)

PREFERS = _any(
    r"""i(?: \w+ly| always| never| also)? (?:prefer|like|love|hate|dislike)
    |i(?:'d| would) rather|i (?:always|never|usually) (?:want|use)|ich bevorzuge|prefiero
    |je préfère""",
    "我喜欢|我更喜欢|我习惯",
)
ABOUT_SELF = _any(
    r"""my (?:name|pronouns|time ?zone|editor|shell|role|laptop|native language) (?:is|are|runs)
    |call me|i (?:live|am based|work) (?:in|at|from|on a)|i(?:'m| am) (?:colou?r.?blind|dyslexic
    |left-handed|new to|based in|an? (?:\w+ ){0,2}(?:developer|engineer|beginner|designer
    |scientist))|(?:always|never) (?:answer|reply to|talk to|address) me"""
)
ABOUT_PROJECT = _any(r"we|our|us|here|team|this (?:repo|repository|project|codebase|service|app)")
RETELLS = _opening(
    r"(?:yes\W+)?(?:we|you)(?:'ve| have| had)? (?:decided|agreed|chose|said|settled|use)"
)

_BY_NAME = {name.lower(): cue for name, cue in globals().items() if isinstance(cue, re.Pattern)}


def found_in(sentence: str) -> frozenset[str]:
    return frozenset(name for name, cue in _BY_NAME.items() if cue.search(sentence))
