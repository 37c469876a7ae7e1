"""Leave out of the API reference what only repeats a signature."""

import griffe


class HideRepeats(griffe.Extension):
    def on_class(self, *, cls, **_):
        # Parsing looks up the attributes' types, so it goes first.
        drop_types_and_defaults(cls.docstring)
        for parameter in cls.parameters:
            if (member := cls.members.get(parameter.name)) and not member.docstring:
                cls.del_member(parameter.name)

    def on_function(self, *, func, **_):
        drop_types_and_defaults(func.docstring)


def drop_types_and_defaults(docstring):
    """Where parameters share a description, Griffe would wrongly give all of them the first one's type and default."""
    for section in docstring.parsed if docstring else ():
        if isinstance(section, griffe.DocstringSectionParameters):
            for parameter in section.value:
                parameter.annotation = parameter.default = None
