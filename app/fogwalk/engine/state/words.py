"""How the heap holds Python's values, each in one 64-bit word that says what it is.

A float is its own bits plus `FLOATS`, which leaves the words that NaN would have for the rest:
a payload above a tag of two bits. A reference is the place of an object in the heap. An object is
a header, `size << 32 | record << 8 | kind`, and then `size` words.
"""

FLOATS = 1 << 51
LARGEST_WHOLE = (FLOATS >> 2) - 1
WHOLE, REFERENCE, FLAG, NONE = range(4)
HOLE = 1 << 2 | NONE  # where a dict had a key, or has no default

# The kinds of object. From TUPLE down, all their words are values; from LIST up, they have fields.
BUFFER, TUPLE, MOVED, SLOTS, FLOAT_ARRAY, WHOLE_ARRAY = range(6)
LIST, DEQUE, DICT, DEFAULTDICT, COUNTER, SET, UNSORTED_SET = range(6, 13)

# The fields that are values. CELLS holds the items or the keys, and INDEX the hash table.
# DEFAULT is what a defaultdict copies for a new key, or a set's members in order, once known.
CELLS, VALUES, INDEX, DEFAULT = range(1, 5)
# And the plain numbers. SETTING is a deque's `maxlen` or -1, or the number of a factory.
LENGTH, START, SHARING, SETTING, VERSION = range(5, 10)
USED = START  # of a dict's cells, holes included
FIELDS = VERSION
OWN, LENT, BORROWED = range(3)  # cells that two containers share are copied before they change

# The heap's first words. Word 0 is an empty buffer, so that a field of 0 means one.
TOP, END, BLOCKS, SPILLED, HAS_ARRAYS, ROOT_COUNT, ROUTINES = range(1, 8)
SCRATCH, ROOTS = 8, 40  # a key that is only looked up lies between these
