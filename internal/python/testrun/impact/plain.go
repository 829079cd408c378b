package impact

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// These lists name what is known to leave no trace beyond its result. Anything else may, say, fill a registry.
// So a name that is missing here costs time, and never a test.
var (
	plainCalls = strings.Fields(`
		bool bytearray bytes dict float frozenset int list object range set slice str tuple type
		chr getattr hasattr isinstance len max min ord property sorted sum zip
		encode format get items join keys lower split strip upper values dedent escape compile maketrans
		NamedTuple NewType ParamSpec TypedDict TypeVar TypeVarTuple cast namedtuple auto field Field ConfigDict
		Counter OrderedDict defaultdict deque Decimal Fraction date datetime timedelta
		Path dirname resolve getenv getLogger ContextVar Lock RLock`)

	plainDecorators = strings.Fields(`
		classmethod staticmethod property getter setter deleter cached_property abstractmethod
		cache lru_cache wraps total_ordering contextmanager asynccontextmanager
		final overload override runtime_checkable no_type_check dataclass unique`)

	plainBases = strings.Fields(`
		object dict float frozenset int list set str bytes tuple type OrderedDict UserDict
		ABC ABCMeta Generic NamedTuple Protocol TypedDict Enum Flag IntEnum IntFlag StrEnum False True
		Iterable Iterator Mapping MutableMapping MutableSequence MutableSet Sequence Set`)
	exceptionName = regexp.MustCompile(`(Error|Exception|Warning)$`)
)

func hasOnlyPlainCalls(tokens []syntax.Token) bool {
	for i := 1; i < len(tokens); i++ {
		callee := tokens[i-1]
		isCall := tokens[i].Is("(") && (callee.Kind == syntax.Name || callee.Is(")") || callee.Is("]"))
		if isCall && !slices.Contains(plainCalls, callee.Text) {
			return false
		}
	}
	return true
}

func hasOnlyPlainDecorators(definition *syntax.Statement) bool {
	return !slices.ContainsFunc(definition.Decorators, func(decorator []syntax.Token) bool {
		end := slices.IndexFunc(decorator, func(t syntax.Token) bool { return t.Is("(") })
		if end < 1 {
			end = len(decorator)
		}
		return !slices.Contains(plainDecorators, decorator[end-1].Text) || !hasOnlyPlainCalls(decorator[end:])
	})
}

// isPlain reports whether running a part's head does nothing but bind its names. A member runs as part of its class.
func (s *selector) isPlain(p *part) bool {
	if !p.isPlain || p.class != nil && !s.isPlain(p.class) {
		return false
	}
	return !slices.ContainsFunc(p.bases, func(base string) bool { return !s.isPlainBase(base) })
}

// isPlainBase reports whether no class of that name can learn of its subclasses.
func (s *selector) isPlainBase(name string) bool {
	if isPlain, known := s.plainBases[name]; known {
		return isPlain
	}
	s.plainBases[name] = false // for a class that is named like its base
	isDefined := false
	for _, m := range s.loadedWith("class " + name) {
		for _, p := range m.parts {
			switch {
			case p.kind == classPart && p.names[0] == name:
				isDefined = true
				if isMetaclass(p) || !s.isPlain(p) {
					return false
				}
			case p.class != nil && p.class.names[0] == name && slices.Contains(p.names, "__init_subclass__"):
				return false
			}
		}
	}
	s.plainBases[name] = isDefined || slices.Contains(plainBases, name) || exceptionName.MatchString(name)
	return s.plainBases[name]
}

func isMetaclass(class *part) bool {
	extendsABCMeta := slices.Contains(class.bases, "ABCMeta") && !strings.Contains(class.head, "metaclass")
	return extendsABCMeta || slices.Contains(class.bases, "type")
}
