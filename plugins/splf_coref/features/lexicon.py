"""English word lists. Other languages fall back on their files' tags and on what training learns of their words."""

from typing import NamedTuple


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _classes(**lists: str) -> dict[str, str]:
    return {word: name for name, text in lists.items() for word in text.split()}


class Pronoun(NamedTuple):
    """``family`` is the subject form, such as "he" for "him", "his" and "himself"."""

    family: str
    case: str


PRONOUNS = {
    word: Pronoun(family, case)
    for family, forms in {
        "i": ("i", "me", "my mine", "myself meself"),
        "you": ("you thou ye yer ya", "thee", "your yours thy thine", "yourself yourselves thyself"),
        "we": ("we", "us 's ’s", "our ours", "ourselves"),
        "he": ("he", "him 'im", "his", "himself hisself"),
        "she": ("she", "", "her hers", "herself"),
        "it": ("it 't ’t", "", "its", "itself"),
        "they": ("they", "them 'em ’em em", "their theirs", "themselves"),
        "one": ("one", "", "", "oneself"),
        "there": ("there here", "thither hither", "thence hence", ""),
        "that": ("that this", "", "", ""),
        "those": ("those these", "", "", ""),
    }.items()
    for case, words in zip(("subject", "object", "possessive", "reflexive"), forms, strict=True)
    for word in words.split()
}

TITLES = _classes(
    he="mr m parson sir lord master mister monsieur herr signor don uncle king prince duke count earl baron "
    "squire father brother captain colonel major general admiral lieutenant sergeant dr doctor professor reverend "
    "rev judge bishop",
    she="mrs miss ms lady madam madame mademoiselle mme mlle frau signora aunt queen princess duchess countess "
    "mistress dame sister mother widow",
)

FIRST_NAMES = _classes(
    he="adam albert alexander alfred andrew anthony arthur ben benjamin bill billy bob charles charlie christopher dan "
    "daniel david dick edmund edward ernest francis frank fred frederick george gilbert harold harry henry herbert "
    "hugh isaac jack jacob james jim jimmy joe john jonathan joseph joshua lewis louis luke mark martin matthew "
    "michael nicholas oliver patrick paul peter philip ralph richard robert roger sam samuel simon stephen thomas "
    "tom tommy tony walter will william",
    she="agnes alice amelia amy ann anna anne annie barbara beth betty caroline catherine charlotte clara diana "
    "dorothy edith eleanor eliza elizabeth ellen emily emma esther fanny florence frances grace hannah harriet helen "
    "isabel isabella jane jennifer jenny jessica julia kate kitty laura linda lizzy louisa lucy lydia maggie margaret "
    "maria marian martha mary meg molly nancy polly rachel rebecca rose ruth sally sarah sophia susan",
)

NOUNS = _classes(
    he="man gentleman boy lad father papa pa dad daddy husband son brother uncle nephew grandfather grandson king "
    "prince lord duke earl count baron baronet sir master mister fellow chap guy bachelor widower youth squire "
    "emperor priest clergyman parson vicar rector curate bishop monk knight captain colonel major general admiral "
    "lieutenant sergeant butler footman coachman landlord policeman chairman countryman waiter hero host sire",
    she="woman lady girl lass mother mamma mama ma mom mum mummy wife daughter sister aunt niece grandmother grandma "
    "granddaughter queen princess duchess countess mistress madam madame ma'am miss maid maiden widow bride "
    "governess housekeeper hostess landlady actress heroine dame damsel nurse spinster empress nun waitress",
    person="person child baby infant friend companion cousin neighbour neighbor stranger visitor guest servant "
    "doctor physician surgeon lawyer officer soldier sailor teacher pupil student author writer poet artist painter "
    "reader owner heir parent creature dear darling love lover fool wretch rascal clerk cook farmer driver traveller "
    "traveler speaker president minister judge leader chief member partner enemy acquaintance relation relative "
    "patient client prisoner merchant manager director secretary scientist professor citizen resident kid "
    "somebody someone god mate ladyship lordship majesty excellency",
    nobody="nobody anybody anyone everybody everyone none",
    group="family couple pair party crowd company group crew army class audience public household society "
    "team government committee court council police regiment band tribe mob congregation staff",
    home="house home cottage mansion residence dwelling abode lodging hut cabin castle palace manor villa building "
    "estate farm inn hotel tavern establishment",
    room="room chamber apartment parlour parlor drawing-room sitting-room dining-room bedroom kitchen study library "
    "office hall nursery attic cellar shop store studio passage corridor",
    town="town city village hamlet metropolis capital parish neighbourhood neighborhood district settlement suburb",
    land="country land nation kingdom state county province region island empire continent world earth",
    way="street road lane path avenue highway way track square bridge",
    water="sea ocean river stream lake brook pond bay water harbour harbor shore coast beach",
    ground="garden park field wood forest hill mountain valley meadow yard lawn moor plain desert ground",
    place="place spot school college university church prison station market theatre club hospital",
    vehicle="ship boat vessel steamer schooner carriage coach cart wagon car train cab",
)
ANIMATE = word_set("he she person")

IRREGULAR_PLURALS = {"men": "man", "women": "woman", "children": "child", "people": "person", "folk": "person"} | {
    "gentlemen": "gentleman",
    "wives": "wife",
}

DETERMINERS = _classes(
    the="the",
    a="a an another",
    this="this these",
    that="that those yonder",
    possessive="my your his her its our their thy",
    quantity="some any no every each all many few several most such other either neither both what which whose",
    number="one two three four five six seven eight nine ten twelve twenty hundred half",
)

PREPOSITIONS = word_set(
    "of in on at with from to for by about near under over into upon without within between among amongst behind "
    "before after through across round around beyond along towards toward against beside above below like than as"
)
LOCATIVES = word_set("in at into near through across towards toward throughout within reached")
RELATIVES = word_set("who whom whose which that where when whence wherein")
LINKING = word_set("is was are were be been am 's ’s 'm ’m 're ’re as become became called named")
AUXILIARIES = word_set("is was are were am has had have do does did will would shall should can could may might must")

SPEECH_VERBS = word_set(
    "said says say cried asked replied answered exclaimed returned continued added observed remarked whispered "
    "murmured muttered shouted called inquired enquired demanded repeated resumed rejoined declared began went "
    "retorted responded interrupted interposed protested explained suggested pursued sighed laughed thought "
    "grumbled growled urged insisted admitted agreed told spoke"
)
