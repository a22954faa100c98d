"""The viewers' shared local server, look and script helpers.

Import this package before FastAPI: it names the install command when the extra is missing.
"""

from vizbench.core.extras import require_extra

require_extra("explore", "A viewer")
