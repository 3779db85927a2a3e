"""English words that follow "the password is" without being the password.

They are listed, since an ending tells nothing: "butterfly" is no adverb, nor "Mildred" a verb.
"""

_DEGREES = """not never being too so very quite pretty rather fairly extremely incredibly terribly
awfully ridiculously highly super somewhat reasonably relatively slightly sufficiently overly
hardly barely getting easily securely safely properly badly poorly automatically randomly regularly
rarely"""
_COMMENTS = """actually again almost already also always apparently basically certainly clearly
currently definitely exactly honestly however indeed just likely literally maybe merely mostly
normally now obviously often only originally perhaps possibly previously probably really recently
sadly simply sometimes still surely then today totally truly typically usually finally formerly
frankly generally newly plainly supposedly temporarily correctly incorrectly wrongly btw like"""
_GRAMMAR = """a an the my your our his her their it its that this what which where when why how who
in on at to for from with without under over of by as about after before behind inside and or but
if because no there here something anything nothing been going can could more less most much way
either neither all one up out case case-sensitive case-insensitive please anymore anyway yet"""
_QUALITIES = """different same ok okay wrong right correct incorrect invalid valid weak strong long
short empty blank fine good bad safe unsafe secure insecure easy hard simple optional missing
better best worse longer shorter stronger weaker unknown mandatory necessary unnecessary due old
new unique complex complicated difficult impossible important private public confidential visible
invisible available unavailable similar identical gone useless obvious common guessable annoying
terrible awful working failing expiring changing showing expire"""
_PARTICIPLES = """accepted added allowed asked assigned attached autofilled blocked breached broken
cached changed checked chosen cleared compared compromised configured confirmed copied cracked
created decrypted defined deleted denied derived disabled disclosed displayed emailed enabled
encoded encrypted entered expected expired exposed filled fixed forgot forgotten found generated
given guessed hacked hardcoded hard-coded hashed held hidden ignored included invalidated issued
kept known leaked limited listed loaded located locked logged lost made mailed managed masked
mentioned misspelled mistyped modified needed obfuscated omitted outdated overwritten passed pasted
phished posted printed prompted protected provided published read received recognised recognized
recovered redacted refused rejected remembered removed renewed replaced requested required reset
restored retrieved returned reused revealed revoked rotated salted saved secured sent set shared
shown specified stolen stored submitted supplied supposed synced taken texted transmitted
truncated typed unchanged undefined unencrypted unset updated used validated verified written"""

# A plain word after one of these says what the password is like.
BEFORE_ADJECTIVES = frozenset(_DEGREES.split())
# The password may still follow these.
ADVERBS = BEFORE_ADJECTIVES | frozenset(_COMMENTS.split())
# Endings that only adverbs have. Such a word is passed over only if another follows.
ADVERB_BY_ENDING = r"(?-i:[a-z]{2,20}(?:ous|ful|[cintu]al|[ai]b|ive|[ae]nt|ing|ed|less|[aeiu]te)ly)"
NOT_PASSWORDS = ADVERBS | frozenset(f"{_GRAMMAR} {_QUALITIES} {_PARTICIPLES}".split())
