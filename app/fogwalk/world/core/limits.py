"""The ceilings past which a world is refused before any memory is spent on it."""

FILE_BYTES = 32 * 2**20
MAP_SIDE = 1024
PLACES = 2**22  # a map's cells, once for each set of things that the agent may carry
OUTCOMES = 16_000_000
SENSOR_ENTRIES = 16_000_000
IMPORTED_ENTRIES = 5_000_000  # of each table of an imported file
NAMED_THINGS = 500_000  # states, or observations, of an imported file
ACTIONS = 1000
TILES = 1000
RADIUS = 16
WIND = 32
SIGHT_LINES = 20_000_000
VIEW_CELLS = 30_000_000  # of all the views together, where the view is the observation
NOISE_SYMBOLS = 10_000
STEP_LIMIT = 2_000_000_000
REWARD = 1e15
