"""Rough classes of English words, which stand in for the tags that raw text lacks.

A change to them needs a new ``state_version``.
"""

from splf_coref.features import lexicon

_SPELLINGS = {"“": '"', "”": '"', "``": '"', "''": '"', "‘": "'", "`": "'", "—": "--", "–": "--", "…": "..."}
_SPELLINGS |= {"-lrb-": "(", "-rrb-": ")", "[": "(", "]": ")"}

_LISTS = {
    "stop": ". ! ? ...",
    "pause": "; : --",
    "comma": ",",
    "quote": "\" ' _",
    "open": "(",
    "close": ")",
    "hyphen": "- /",
    "owner": "'s",
    "and": "and or nor &",
    "of": "of",
    "to": "to",
    "that": "that",
    "her": "her",
    "relative": "who whom whose which where wherein whereof",
    "clause": "but if because although though while whilst when whenever unless whether until till since so yet "
    "how why what whatever then thus however therefore as than",
    "subject": "i he she we they thou",
    "pronoun": "you it ye me him us them thee mine yours hers ours theirs myself yourself himself herself itself "
    "ourselves yourselves themselves",
    "possessive": "my your his its our their thy",
    "article": "the a an",
    "determiner": "this these those another some any no every each all many few several most such either neither both",
    "number": "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty "
    "hundred thousand million dozen half",
    "be": "is was are were be been being am 'm 're",
    "auxiliary": "has had have having 've do does did will would shall should can could may might must ought 'll 'd "
    "ca wo",
    "adverb": "not n't never ever always often sometimes now just still already again also too very quite rather "
    "almost even only once soon perhaps indeed more less well much far away back together else enough ago",
    "particle": "up down out off forth",
    "there": "there here",
    "cry": "oh o ah yes yeah okay um uh alas please",
    "verb": "come comes came go goes get gets got give gives gave take takes took make makes see sees saw know knows "
    "knew think thinks tell tells find finds feel felt become becomes became seem seems seemed keep kept let put "
    "sat sit stood stand lay ran grew fell rose drew threw wrote write spoke speak ask want wants bring hear believe "
    "suppose mean meant understand remember begin include includes provide allow try wore drove broke ate eat live",
    "participle": "gone given taken made seen known found left brought heard held met sent led lost born done "
    "written spoken grown fallen drawn thrown built bought caught taught paid set shown worn hidden bound",
    "adjective": "old young little great good bad poor dear small large big long short high low new other own same "
    "first last next second third whole best better fine fair pretty beautiful tall rich strange dark white black red "
    "green blue grey gray brown happy true real certain different early late dead full open wide deep strong wild "
    "quiet honest wise sweet noble ancient common human main important former latter native foreign sick brave",
}
_CLASSES = dict.fromkeys(lexicon.SPEECH_VERBS, "speech")
_CLASSES |= dict.fromkeys([*lexicon.PREPOSITIONS, "during", "despite", "via", "per", "amid", "beneath"], "preposition")
_CLASSES |= {word: name for name, text in _LISTS.items() for word in text.split()}

_MORE_NOUNS = {
    "person": "abbot actor admirer adult adventurer adviser agent ally ambassador ancestor angel apprentice architect "
    "assistant attendant attorney babe baker banker barber barrister beggar benefactor blacksmith boss bridegroom "
    "brute buyer butcher candidate carpenter chaplain citizen colleague commander comrade constable consul convict "
    "corporal coward criminal critic customer dancer deacon dealer dentist deputy descendant detective devil disciple "
    "editor elder employee employer engineer expert explorer favourite foe follower foreigner founder gardener genius "
    "giant governor grocer groom guard guardian guide hunter idiot individual inhabitant inmate inspector invalid "
    "journalist keeper labourer laborer listener lodger magistrate mariner matron mayor messenger miller miner "
    "missionary monarch mortal murderer musician negro novelist observer offspring orphan passenger pastor patron "
    "peasant philosopher pilgrim pilot pirate player politician porter preacher proprietor rebel reporter researcher "
    "rider rival robber rogue ruler saint savage scholar scoundrel senator sentry shepherd sheriff singer sinner "
    "skipper slave solicitor sovereign spectator spy steward successor suitor surveyor sweetheart tailor tenant "
    "thief tourist trader tramp tutor twin user valet victim villager villain visitor volunteer warrior witch "
    "witness worker youngster",
    "place": "abbey academy alley attic avenue balcony bank barn barracks bathroom borough cafe camp canal capital "
    "cathedral cave cell cemetery channel chapel churchyard cliff closet colony convent countryside courtyard creek "
    "deck den dock dungeon factory farmhouse ferry flat fort fortress frontier gallery garret glen globe gorge grove "
    "gulf heath heaven hell highroad hillside homestead isle jail jungle laboratory lagoon landing lobby lodge loft "
    "marsh mill mine monastery museum ocean orchard parsonage pasture pavement peak peninsula pier planet plantation "
    "platform pool porch port prairie quarter quay railway ranch ravine realm rectory republic restaurant ridge "
    "saloon schoolroom shed slope stable staircase suburb summit swamp temple tent terrace territory theater thicket "
    "tower trail tunnel universe vale veranda verandah vicarage vineyard warehouse wharf wilderness workshop",
}
_NOUNS = {word: name for name, text in _MORE_NOUNS.items() for word in text.split()}
_NOUNS |= {
    word: "person" if name in lexicon.ANIMATE else name if name in ("nobody", "group", "vehicle") else "place"
    for word, name in lexicon.NOUNS.items()
}
_ENDINGS = {
    "ing": ("ing",),
    "ed": ("ed",),
    "ly": ("ly",),
    "abstract": ("tion", "sion", "ment", "ness", "ity", "ance", "ence", "ism", "ship", "hood", "ure", "ogy"),
    "adjective": ("ous", "ful", "less", "able", "ible", "ive", "ish", "ic", "al", "est"),
    "agent": ("er", "or", "ist", "ian", "ant"),
}


def spelling(word: str) -> str:
    """In lower case, with one form for each mark."""
    word = word.lower().replace("’", "'")
    return _SPELLINGS.get(word, word)


def singular(word: str) -> str:
    if word in lexicon.IRREGULAR_PLURALS:
        return lexicon.IRREGULAR_PLURALS[word]
    if len(word) < 4 or word in _NOUNS or word in _CLASSES or word.endswith(("ss", "us", "is")):
        return word
    for ending, stem in (("men", "man"), ("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("s", "")):
        if word.endswith(ending):
            return word.removesuffix(ending) + stem
    return word


def word_class(word: str) -> tuple[str, bool]:
    """The class of a `spelling`, and whether a list gives it, and not a guess from the ending."""
    if word in _CLASSES:
        return _CLASSES[word], True
    if not any(character.isalpha() for character in word):
        return "number" if any(character.isdigit() for character in word) else "symbol", True
    stem = singular(word).rpartition("-")[2]
    if stem in _NOUNS or stem.endswith(("man", "maid")):
        return _NOUNS.get(stem, "person"), True
    if word.rstrip(".") in lexicon.TITLES:
        return "title", True
    guesses = (name for name, endings in _ENDINGS.items() if len(stem) > 4 and stem.endswith(endings))
    return next(guesses, "plural" if singular(word) != word else "compound" if "-" in word else "word"), False
