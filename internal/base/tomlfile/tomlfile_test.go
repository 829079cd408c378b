package tomlfile

import "testing"

func TestAChainOfKeysEndsInNothingWhereTheFileHasAnotherShape(t *testing.T) {
	file := Parse("\ufeff[tool.a]\nname = 'x'\n[tool.empty]\n")
	if got := file.Text("tool", "a", "name"); got != "x" {
		t.Errorf("the name is %q", got)
	}
	if file.Table("tool", "empty") == nil || Parse("") == nil {
		t.Error("an empty table counts as absent")
	}
	if file.Get("tool", "a", "name", "deeper") != nil || file.Table("tool", "a", "name") != nil || file.Text("tool") != "" {
		t.Error("a value of another type was taken")
	}
	if broken := Parse("a = 1\n= b"); broken != nil || broken.Get("a") != nil {
		t.Errorf("a broken file has %v", broken)
	}
}
