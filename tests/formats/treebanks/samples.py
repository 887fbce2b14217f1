"""Small CoNLL-U files for tests."""

from pathlib import Path

from evalstudio.formats.files.source import Source


def source(text, name="file"):
    return Source(Path(name), pasted=text)


def conllu(text):
    """Fill out rows written as `ID FORM HEAD [MISC [DEPS]]`."""
    lines = []
    for line in map(str.strip, text.strip().splitlines()):
        if line[:1].isdigit():
            number, form, head, misc, deps = [*line.split(), "_", "_"][:5]
            lines.append("\t".join([number, form, "_", "_", "_", "_", head, "_", deps, misc]))
        else:
            lines.append(line)
    return "\n".join(lines) + "\n\n"


SPANISH = conllu("""
    # newdoc id = puerto
    # global.Entity = eid-etype-head-other
    # sent_id = 1
    1 Ana 4 Entity=(e1-person-1)
    2 y 3
    3 Luis 1 Entity=(e2-person-1)
    4 vuelven 0
    5-6 del _
    5 de 7
    6 el 7 Entity=(e3-place-2
    7 puerto 4 Entity=e3)|SpaceAfter=No
    8 . 4

    # sent_id = 2
    0.1 _ _ Entity=(e4-person-1)|SplitAnte=e1<e4,e2<e4 1:nsubj
    1 Vieron 0
    2 un 3 Bridge=e3<e5|Entity=(e5[1/2]-object-2-infstat:new
    3 barco 1 Entity=e5[1/2])
    4 allí 1 Entity=(e3-place-1)
    5 que 6 Entity=(e5[2/2]-object-2-infstat:new
    6 ardía 3 Entity=e5[2/2])|SpaceAfter=No
    7 . 1
""")


def parses(*sentences):
    """Sentences whose words are written as `FORM/HEAD/RELATION`."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(), 1):
            form, head, relation = word.split("/")
            lines.append(f"{number}\t{form}\t_\tX\t_\t_\t{head}\t{relation}\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"
