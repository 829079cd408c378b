package django

import (
	"strings"
	"testing"
)

const models = `from django.db import models
class Stamped(models.Model):
    made = models.DateTimeField()
    owner = models.ForeignKey("auth.User", related_name="own_%(class)ss", on_delete=models.CASCADE)
class Author(models.Model):
    pass
class Book(Stamped):
    author: Author = models.ForeignKey(Author, on_delete=models.CASCADE)
    editor = models.ForeignKey(Author, related_name='edited', on_delete=models.CASCADE)
    kind = models.CharField(choices=[])
class Profile(models.Model):
    user = models.OneToOneField("auth.User", on_delete=models.CASCADE)
class Form(pydantic.BaseThing):
    name = Field()
`

func TestOnlyWhatDjangoReallyGeneratesIsKnown(t *testing.T) {
	m := Read([]string{models, "class Broken("})
	for want, uses := range map[bool]string{
		true: "Author.id Author.book_set Author.edited Book.author_id Book.owner_id Book.get_kind_display Book.get_next_by_made " +
			"Book.objects User.id User.profile User.own_books",
		false: "Author.books_set Author.author_id Book.kind_id Book.get_title_display User.profile_set Form.id str.id",
	} {
		for use := range strings.FieldsSeq(uses) {
			if class, attribute, _ := strings.Cut(use, "."); m.Generates(class, attribute) != want {
				t.Errorf("%s: want %t", use, want)
			}
		}
	}
	if !m.IsField("CharField") || m.IsField("Field") || m.IsField("Book") {
		t.Error("the fields' classes are wrong")
	}
}
