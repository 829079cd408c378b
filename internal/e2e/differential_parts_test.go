package e2e

// A part is Python that takes something from an earlier part and hands something on. That is a value, or a class
// which needs no arguments and whose instances have a member called item$C.
//
// In the text, $IN is what the part takes, $N its own name, and $C the number of its chain. «a¦b» is a choice that
// an edit can alter, and $T and $V are choices of a type and of a value. One leading space is one level of indentation.
type part struct {
	takes, gives cargo
	text         string
	// out is the expression for what it gives.
	out string
	// stub, if not empty, declares $N.
	stub string
}

type cargo int

const (
	nothing cargo = iota
	aValue
	aClass
)

func sourceParts() []part {
	return []part{
		{nothing, aValue, "$N = $V", "$N", "$N: $T"},
		{nothing, aValue, "def $N() -> $T:\n raise ValueError", "$N()", "def $N() -> $T: ..."},
		{nothing, aValue, "def $N():\n «return 1¦return ''¦yield 1¦raise ValueError»", "$N()", ""},
		{nothing, aValue, "if sys.version_info «>=¦<» (3, 9):\n $N = 1\nelse:\n $N = ''", "$N", ""},
		{nothing, aValue, "a$N = 1\n«$N = [a$N]\na$N = ''¦a$N = ''\n$N = [a$N]»", "$N", ""},
		{nothing, aValue, "class $N(t.NamedTuple):\n «a: int\n b: str¦b: str\n a: int»", "$N._make([])[0]", ""},
		{nothing, aValue, "class $N(t.TypedDict):\n key: $T", "t.cast($N, {}).get('key')", ""},
		{nothing, aValue, "class $N(enum.Enum):\n A = $V\n «B¦C» = 2.5", "$N(0).value", ""},
		{nothing, aClass, "class $N:\n item$C = $V", "$N", "class $N:\n item$C: $T"},
		{nothing, aClass, "class $N:\n def __init__(self«¦, n: int») -> None:\n  x = $V\n  self.item$C = x", "$N", ""},
		{nothing, aClass, "class $N:\n @property\n def «item$C¦other»(self) -> $T:\n  raise ValueError", "$N", ""},
		{nothing, aClass, "@dc.dataclass«¦(frozen=True)»\nclass $N:\n «pass¦first: int»\n item$C: $T = t.cast(t.Any, 0)", "$N", ""},
		{nothing, aClass, "class $N(abc.ABC):\n item$C: $T\n «@t.final¦@abc.abstractmethod»\n def act(self) -> int:\n  return 1", "$N", ""},
		{nothing, aClass, "class $N:\n item$C: $T\n def zap(self) -> $T:\n  raise ValueError\n def write(self, s: $T) -> None:\n  print(s)", "$N", ""},
		{nothing, aClass, "class $N:\n def __getattr__(self, name: str) -> $T:\n  raise ValueError\n «other¦item$C» = 1.5", "$N", ""},
		{nothing, aValue, "class Of$N($N := «int¦str»): ...", "$N()", ""},
		{nothing, aValue, "class $N(enum.Enum):\n A = 1\n «pass¦locals().update(B='')»", "$N(0).value", ""},
		{nothing, aClass, "class $N:\n def __init__(self) -> None:\n  from «queue¦asyncio» import Queue\n  self.item$C: 'Queue[int]' = Queue()", "$N", ""},
		{nothing, aClass, "need$N = abc.abstractmethod\nclass $N(abc.ABC):\n item$C = 1\n «@t.final¦@need$N»\n def halt(self) -> None: ...", "$N", ""},
		{nothing, aClass, "Fields$N: t.Final = ('item$C',)\nclass $N:\n __match_args__ = Fields$N\n item$C: $T", "$N", ""},
	}
}

func linkParts() []part {
	return []part{
		{aValue, aValue, "$N = «$IN¦[$IN]»", "$N", "$N: $T"},
		{aValue, aValue, "def $N():\n x = $IN\n return «x¦(x,)»", "$N()", "def $N() -> $T: ..."},
		{aValue, aValue, "$N = lambda: $IN", "$N()", ""},
		{aValue, aValue, "def same$N(x):\n return «x¦[x]»\n$N = same$N($IN)", "$N", ""},
		{aValue, aValue, "$N = None\ndef fill$N() -> None:\n global $N\n $N = $IN", "$N", ""},
		{aValue, aValue, "for $N in [$IN]:\n pass", "$N", ""},
		{aValue, aValue, "def wrap$N(f):\n return lambda: $IN\n«@wrap$N¦@t.final»\ndef $N() -> int:\n return 1", "$N()", ""},
		{aValue, aValue, "@t.overload\ndef pick$N(x: «int¦bytes») -> bytes: ...\n@t.overload\ndef pick$N(x: object) -> object: ...\n" +
			"def pick$N(x: object) -> object:\n return x\n$N = pick$N($IN)", "$N", ""},
		{aValue, aValue, "class $N:\n def __getitem__(self, i: int):\n  return $IN", "$N()[0]", ""},
		{aValue, aClass, "class $N:\n item$C = $IN", "$N", ""},
		{aValue, aClass, "class $N:\n def fill(self) -> None:\n  x = $IN\n  if isinstance(x, «bytes¦int»):\n   return\n  self.item$C = x", "$N", ""},
		{aValue, aClass, "class $N:\n def fill(self) -> None:\n  x = None\n  for _ in 'ab':\n   self.item$C = x\n   x = $IN", "$N", ""},
		{aValue, aClass, "def stop$N() -> «None¦t.NoReturn»:\n raise ValueError\nclass $N:\n def a(self) -> None:\n  self.item$C = $IN\n" +
			" def b(self) -> None:\n  stop$N()\n  self.item$C = 1j", "$N", ""},
		{aValue, aClass, "class Get$N:\n def __get__(self, o: object, k: object):\n  return $IN\nclass $N:\n item$C = Get$N()", "$N", ""},
		{aValue, aClass, "class $N:\n def __init__(self) -> None:\n  self._kept = $IN\n @property\n def item$C(self):\n  return self._kept", "$N", ""},
		{aClass, aClass, "$N = $IN", "$N", ""},
		{aClass, aClass, "class $N($IN):\n «other¦item$C» = 1j", "$N", ""},
		{aClass, aClass, "class Mixin$N:\n «other¦item$C» = b''\nclass $N(«$IN, Mixin$N¦Mixin$N, $IN»):\n pass", "$N", ""},
		{aClass, aClass, "class $N($IN):\n @classmethod\n def make(cls) -> object:\n  return cls()\n" +
			" def write(self, s) -> None:\n  reveal_type(s)\n def act(self) -> int:\n  return 2", "$N", ""},
		{aClass, aValue, "def $N() -> '$IN':\n raise ValueError", "$N().item$C", ""},
		{aClass, aValue, "type Alias$N = list[$IN]\ndef $N() -> Alias$N:\n return []", "$N()[0].item$C", ""},
		{aClass, aValue, "def read$N(o):\n return o.item$C\n$N = read$N($IN())", "$N", ""},
		{aClass, aValue, "def kind$N() -> type[$IN]:\n raise ValueError\ndef $N():\n return kind$N()().item$C", "$N()", ""},
		{aClass, aValue, "class Has$N[T](t.Protocol):\n @property\n def item$C(self) -> T: ...\n" +
			"def open$N[T](o: Has$N[T]) -> T:\n return o.item$C\n$N = open$N($IN())", "$N", ""},
		{aClass, aValue, "def $N(o: object = None):\n match o:\n  case $IN(item$C=x):\n   return x", "$N()", ""},
		{aClass, aValue, "def $N(o: object = None):\n match o:\n  case $IN(x):\n   return x", "$N()", ""},
		{aValue, aValue, "class Stop$N:\n def __call__(self) -> «t.NoReturn¦None»:\n  raise ValueError\nclass Halt$N(Stop$N): ...\n" +
			"halt$N = Halt$N()\n$N = $IN if input() else None\nif $N is None:\n halt$N()", "$N", ""},
		{aValue, aValue, "value$N = $IN\ndef $N():\n if 1:\n  return value$N\n value$N = 1j", "$N()", ""},
		{aValue, aClass, "class $N:\n def __init__(me) -> None:\n  me.item$C: Const$N = $IN\nfrom typing import Final as Const$N", "$N", ""},
		{aClass, aClass, "one$N = $IN()\nclass $N(one$N.__class__):\n def get(self) -> None:\n  reveal_type(self.item$C)", "$N", ""},
		{aClass, aClass, "def swap$N(k: type) -> type[$IN]:\n raise ValueError\n@swap$N\nclass Old$N: ...\nclass $N(Old$N): ...", "$N", ""},
		{aClass, aClass, "class Finder$N:\n @classmethod\n def registry(cls):\n  return [cls]\nclass $N($IN, Finder$N): ...\n" +
			"def new$N(o: $N) -> None:\n o.registry()[0]()", "$N", ""},
		{aClass, aValue, "Shape$N = t.Protocol\nclass Has$N(Shape$N):\n item$C: int\ndef $N(o: $IN = t.cast(t.Any, 0)) -> Has$N:\n return o", "$N()", ""},
	}
}

// sinkParts declare their return types, so that they are the functions which a scope would like to leave out.
// $IMPORT is where a local import may go.
func sinkParts() []part {
	return []part{
		{takes: aValue, text: "def $N() -> None:\n $IMPORT\n reveal_type($IN)«¦\n print(1 + '')»"},
		{takes: aValue, text: "def $N() -> int:\n $IMPORT\n x = $IN\n reveal_type(x)\n return x"},
		{takes: aValue, text: "class $N:\n def show(self) -> None:\n  reveal_type($IN)\n def idle(self) -> int:\n  return «''¦1»"},
		{takes: aClass, text: "def $N(o: $IN) -> None:\n reveal_type(o.item$C)\ndef again$N(o: $IN) -> object:\n return type(o)()"},
		{takes: aClass, text: "def $N() -> None:\n $IMPORT\n reveal_type($IN().item$C)"},
		{takes: aClass, text: "def $N(o: '$IN') -> None:\n o.item$C = 1\ndef log$N(o: $IN) -> None:\n print(file=o)"},
		{takes: aClass, text: "def $N[T: $IN](o: T, k: type[T]) -> T:\n reveal_type(o.item$C)\n return k()"},
		{takes: aClass, text: "class $N($IN):\n def show(self) -> None:\n  reveal_type(self.item$C)"},
		{takes: aClass, text: "class $N:\n def show(self):\n  # type: ($IN) -> None\n  reveal_type(self.item$C)"},
		{takes: aClass, text: "Quoted$N: t.TypeAlias = '$IN'\ndef $N() -> None:\n Quoted$N()"},
		{takes: aClass, text: "class Repo$N[M]:\n model: type[M]\ndef $N(repo: Repo$N[$IN]) -> None:\n repo.model()"},
	}
}

// libraryParts reach a member through installedLibrary, and never name it.
func libraryParts() []part {
	const zapper = "class $N:\n item$C = 1\n def zap(self) -> $T:\n  raise ValueError\n def zing(self) -> «int¦str»:\n  raise ValueError"
	return []part{
		{nothing, aClass, zapper, "$N", ""},
		{takes: aClass, text: "def $N(o: $IN) -> None:\n reveal_type(gadgets.use(o))"},
		{takes: aClass, text: "def $N(o: $IN) -> None:\n gadgets.accept(o)"},
	}
}

const installedLibrary = `from typing import Protocol

class Zinger(Protocol):
    def zing(self) -> int: ...

def accept(o: Zinger) -> None: ...

def use(o):
    return o.zap()
`
