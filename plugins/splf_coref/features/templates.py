"""The features, as conjunctions. A change to any of them needs a new ``state_version``.

``i.NAME`` is a label of the later mention and ``j.NAME`` of the earlier; a bare name is a relation between them.
A template adds one hashed feature to a link, unless one of its parts does not apply.
"""

Templates = tuple[tuple[str, ...], ...]


def parse(text: str) -> Templates:
    return tuple(tuple(line.split()) for line in text.replace(";", "\n").splitlines() if line.strip())


# For a mention that starts an entity.
NEW = parse("""
    i.kind; i.form i.seen; i.class i.seen; i.kind i.position; i.form i.voice; i.form i.role; i.kind i.so_far
    i.head; i.first i.broad; i.broad i.before; i.broad i.after; i.broad i.before i.before2; i.broad i.after i.after2
    i.pronoun i.before; i.pronoun i.after; i.form i.nested; i.phrase i.head i.form; i.phrase i.head i.seen
    i.form i.length; i.form i.tail; i.modifier; i.last; i.ending; i.form i.head_count; i.sort i.form
    i.tag i.morphology; i.broad i.governor; i.tag i.role i.seen; i.length i.seen i.phrase
""")

LINK = parse("""
    i.kind j.kind; i.class j.class; i.form j.form; i.broad j.broad mentions; i.kind j.broad sentences
    i.broad j.broad tokens; i.kind j.kind near; i.kind j.kind ruled; i.broad j.broad ruled entity_rank
    i.broad j.broad ruled sentences; i.form j.broad nesting; i.kind j.kind i.voice j.voice
    i.broad j.broad i.role j.role near; i.broad j.broad adjacent; i.kind j.broad j.size; i.broad j.form
    i.broad j.broad syntax i.role j.role i.tag; i.kind j.broad class_rank; i.broad j.broad same_head head_rank

    i.third j.broad mentions; i.third j.role subjects; i.third j.entity j.kind; i.third j.head; i.third j.ending
    i.third i.form j.role near phrases; i.third j.broad j.order near; i.third j.broad j.before; i.third j.broad j.after
    i.third j.broad turns; i.third j.broad voices; i.third j.so_far j.broad; i.third j.nested j.role j.broad
    i.third i.form i.role j.role tokens same_head; i.third j.morphology i.morphology; i.third j.class near
    i.third same_head phrases ruled; i.third i.before near subjects; i.third j.form j.length
    j.broad rivals; j.broad rivals near j.role; i.third j.broad ruled runner_up i.margin; j.broad rivals ruled i.form
    i.broad j.broad known_as same_head

    i.local j.kind turns; i.local j.kind voices; i.local j.kind j.voice turns; i.local j.kind ruled i.voice j.voice
    i.local j.class j.voice; i.local j.kind mentions; i.local j.kind voices j.voice i.narrator

    i.phrase j.broad match; i.form j.broad match; i.phrase j.phrase match sentences; i.form j.form same_head
    i.phrase j.phrase content same_head; i.phrase j.phrase modifiers same_head i.form; i.name j.name names
    i.phrase j.phrase names i.sort j.sort; i.phrase j.phrase owners same_head; i.phrase j.phrase i.head j.head
    i.phrase i.head j.class; i.phrase j.phrase same_head j.head; i.phrase i.voice j.kind turns
    i.phrase i.voice j.broad voices; i.phrase i.sort j.entity i.form; i.form j.broad sentences same_head i.phrase
    i.length j.length same_head; i.tail j.tail same_head; i.phrase i.form j.size same_head
    i.phrase i.seen match j.broad; i.phrase j.pronoun i.form near
    i.phrase j.phrase i.sort j.sort same_head near; i.phrase j.phrase i.tag j.tag match
""")

# The forest model scores every pair at every pass, so it has a few unlexicalised features, as Yu and Joachims did.
FOREST = parse("""
    i.kind j.kind; i.sort j.sort; i.broad j.broad mentions; i.broad j.broad sentences; i.broad j.broad ruled entity_rank
    i.broad j.broad match; i.broad j.broad nesting; i.form same_head; i.phrase j.phrase content
    i.name j.name names; i.local j.kind voices; i.third j.role near; i.broad j.broad i.voice j.voice
""")
