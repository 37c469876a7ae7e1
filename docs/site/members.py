"""Leave out of the API reference the attributes that only repeat their class's signature."""

import griffe


class HideRepeatedFields(griffe.Extension):
    def on_class(self, *, cls, **_):
        if cls.docstring:
            _ = cls.docstring.parsed  # It looks up the attributes' types, so it goes first.
        for parameter in cls.parameters:
            if (member := cls.members.get(parameter.name)) and not member.docstring:
                cls.del_member(parameter.name)
