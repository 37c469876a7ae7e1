"""The features for raw text, as conjunctions. A change to any of them needs a new ``state_version``.

``h.NAME`` is a label of the head, and ``e.NAME`` of the word at the edge. ``h+1`` is the word after the head; for a
mention's start everything is mirrored, so that ``e+1`` is always the first word outside. A bare name describes the
words from the head to the edge.
"""

from splf_coref.features import templates
from splf_coref.features.templates import parse

HEAD = parse("""
    h.listed; h.word; h.stem; h.class h.case; h.kind; h.ending h.case; h.short_ending h.case; h.long_ending; h.beginning
    h.as_head h.case; h.stem_as_head h.case; h.as_head h.class; h.as_end h.as_inside; h.use h.class h.plural
    h.company; h.company h.kind; h.habit h.class; h.first_name h.shape h.case; h.shape h-1.shape h+1.shape
    h-1.word; h+1.word; h-2.word; h+2.word; h-1.kind; h+1.kind; h+1.as_head h+1.case; h-1.as_inside; h+1.as_end
    h.word h-1.word; h.word h+1.word; h.word h-1.tag; h.word h+1.tag; h.word h+1.tag h+2.tag; h.word h-1.tag h+1.tag
    h.kind h-1.word; h.kind h+1.word; h.kind h-1.tag; h.kind h+1.kind; h.tag h-1.tag h+1.tag; h.tag h+1.tag h+2.tag
    h.tag h-1.tag h-2.tag; h.case h-1.case h+1.case h+1.class; h.kind h.opener; h.case h+1.ending; h.case h-1.ending
    h.word h+1.word h+2.word; h.word h+2.kind; h.word h-1.kind h+1.kind; h.class h+1.class h+2.kind h+3.kind
    h.class h-1.as_head h+1.as_head; h.case h.use h+1.use h+1.plural; h.word h.case; h.word h.quoted
    h.word h.last_noun; h.word h.last_plural; h.word h.since_place; h.word h.since_people
""")

EDGE = parse("""
    length; length h.kind; far h.word; far h.word h+1.tag; far h+1.word; far h.tag h+1.tag h+2.tag; far h-1.tag h+1.tag
    far e.word; far e+1.word; far e.kind; far e+1.kind; far e.tag e+1.tag; far e.word e+1.tag; far e.tag e+1.word
    far e+1.tag e+2.tag; e.tag e+1.tag e+2.tag; e-1.tag e.tag e+1.tag; e+1.word e+2.word; e.word e+1.word
    far e.as_edge; far e+1.as_edge e+1.as_inside; far e.case e+1.case h.case; e.ending far; e+1.ending far
    tags; tags h.tag; tags e+1.tag; crossed e+1.class; crossed h+1.class; h+1.word e+1.class far; marks e+1.class
    far e.head e+1.head e+2.head; heads h+1.class e.head; far h.plural e.word; verbs h+1.class e+1.class
    far h.opener h+1.word; verbs e+1.verbal h-1.class; e+1.tag e+2.tag e+3.tag; far h.kind e+1.word
""")

# For each word that a mention takes in on the way to its edge.
STEP = parse("""
    e.word; e.kind far; e.tag e-1.tag; e.word e-1.tag; e.tag e-1.word; e.tag e-1.tag e+1.tag; e.class h+1.class
    e.class crossed; e.head e.class e-1.head; e.as_inside e.case; e.class h.tag far; e.ending
""")

DROP = parse("""
    i.broad; i.score; i.score i.broad; i.rough_score i.kind; i.left i.broad; i.right i.broad; i.sure; i.sure i.broad
    i.rough_score i.left i.right; i.length i.right; i.usual i.broad; i.usual i.rough_score; i.form; i.head
    i.broad i.seen i.rough_score; i.broad i.size i.rough_score; i.form i.role; i.sort i.broad; i.form i.nested
    i.broad i.after; i.broad i.before; i.form i.length; i.phrase i.tail; i.repeats i.broad i.rough_score
""")

LINK = templates.LINK + parse("""
    j.sure j.broad; i.rough_score j.rough_score i.broad same_head; i.third j.rough_score j.broad
""")
