// Package django works out, from the source of a project's models, the attributes that Django gives them at run time.
package django

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

var (
	// everyModel holds the attributes of all models.
	everyModel = []string{
		"id", "pk", "objects", "DoesNotExist", "MultipleObjectsReturned", "NotUpdated",
		"_meta", "_state", "_default_manager", "_base_manager",
	}
	// builtInModels are those of Django's own that projects extend or refer to.
	builtInModels = []string{
		"Model", "User", "AbstractUser", "AbstractBaseUser", "PermissionsMixin", "Group", "Permission", "ContentType", "Session", "Site",
	}
	// relation and field match the names of fields' classes, a project's own too.
	relation = regexp.MustCompile(`(ForeignKey|OneToOneField|ManyToManyField|ParentalKey)$`)
	field    = regexp.MustCompile(`(Field|ForeignKey|ParentalKey)$`)
)

// Models holds classes by their bare names. The zero value is empty.
type Models struct {
	classes map[string]*class
	// reverse holds the names under which a relation is seen from its target. A target may be a setting, so it is not recorded.
	reverse map[string]bool
}

type class struct {
	bases []string
	// generated holds the attributes that its own fields give it, and fields the names of their classes.
	generated, fields []string
	// accessors holds its relations' reverse names, in which %(class)s stands for the name of each model that inherits them.
	accessors []string
}

// Read returns the models of some modules. A module with a syntax error adds none.
func Read(sources []string) *Models {
	m := &Models{classes: map[string]*class{}, reverse: map[string]bool{}}
	for _, source := range sources {
		if file, err := syntax.Parse(source); err == nil {
			m.add(file)
		}
	}
	for name := range m.classes {
		for _, ancestor := range m.ancestry(name) {
			for _, accessor := range ancestor.accessors {
				m.reverse[strings.ReplaceAll(accessor, "%(class)s", strings.ToLower(name))] = true
			}
		}
		if m.isModel(name) {
			m.reverse[strings.ToLower(name)+"_ptr"] = true
			m.reverse[strings.ToLower(name)+"_ptr_id"] = true
		}
	}
	return m
}

func (m *Models) add(file *syntax.File) {
	for s := range syntax.All(file.Body) {
		if s.Keyword != "class" {
			continue
		}
		c := m.classes[s.Name]
		if c == nil {
			c = &class{}
			m.classes[s.Name] = c
		}
		for _, t := range s.Tokens[2:] {
			if t.Kind == syntax.Name {
				c.bases = append(c.bases, t.Identifier())
			}
		}
		for _, member := range s.Body {
			c.addField(member)
		}
	}
}

// addField reads a statement such as: author = models.ForeignKey(Author, related_name="books").
func (c *class) addField(s *syntax.Statement) {
	call := slices.IndexFunc(s.Tokens, func(t syntax.Token) bool { return t.Is("(") })
	if s.Keyword != "" || len(s.Targets) == 0 || call < 1 || !field.MatchString(s.Tokens[call-1].Text) {
		return
	}
	name, kind := s.Targets[0][0].Identifier(), s.Tokens[call-1].Text
	c.fields = append(c.fields, kind)
	c.generated = append(c.generated, "get_"+name+"_display", "get_next_by_"+name, "get_previous_by_"+name)
	if !relation.MatchString(kind) {
		return
	}
	c.generated = append(c.generated, name+"_id")
	accessor := "%(class)s_set"
	if strings.HasSuffix(kind, "OneToOneField") {
		accessor = "%(class)s"
	}
	for i, t := range s.Tokens[:len(s.Tokens)-2] {
		if value := s.Tokens[i+2]; t.Is("related_name") && value.Kind == syntax.String {
			accessor = value.Unquoted()
		}
	}
	c.accessors = append(c.accessors, accessor)
}

// ancestry returns the classes of that name and their ancestors, as far as the project defines them.
func (m *Models) ancestry(name string) (list []*class) {
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		if c := m.classes[queue[0]]; c != nil && !slices.Contains(list, c) {
			list = append(list, c)
			queue = append(queue, c.bases...)
		}
	}
	return list
}

func (m *Models) isModel(name string) bool {
	isBuiltIn := func(name string) bool { return slices.Contains(builtInModels, name) }
	isLikeModel := func(base string) bool { // a library's, and not pydantic's
		return m.classes[base] == nil && strings.HasSuffix(base, "Model") && base != "BaseModel"
	}
	return m.classes[name] == nil && isBuiltIn(name) || slices.ContainsFunc(m.ancestry(name), func(c *class) bool {
		return slices.ContainsFunc(c.bases, isBuiltIn) || len(c.fields) > 0 && slices.ContainsFunc(c.bases, isLikeModel)
	})
}

// Generates reports whether Django gives a class an attribute that its source does not declare.
func (m *Models) Generates(className, attribute string) bool {
	if !m.isModel(className) {
		return false
	}
	return slices.Contains(everyModel, attribute) || m.reverse[attribute] ||
		slices.ContainsFunc(m.ancestry(className), func(c *class) bool { return slices.Contains(c.generated, attribute) })
}

// IsField reports whether a class is that of some model's field. On an instance, Django replaces such a field with its value.
func (m *Models) IsField(className string) bool {
	for name, c := range m.classes {
		if slices.Contains(c.fields, className) && m.isModel(name) {
			return true
		}
	}
	return false
}
