package bench

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"shadowlens/internal/testenv"
)

const oracleCache = "../../.tools/oracle"

// cached returns the right answer to a question, which must hold all that the answer depends on. It is worked out only once.
func cached[T any](tb testing.TB, question []any, work func() T) (answer T) {
	tb.Helper()
	key, err := json.Marshal(question)
	testenv.Must(tb, err)
	path := fmt.Sprintf("%s/%x.json", oracleCache, sha256.Sum256(key))
	if stored, err := os.ReadFile(path); err == nil && json.Unmarshal(stored, &answer) == nil {
		return answer
	}
	answer = work()
	stored, err := json.Marshal(answer)
	testenv.Must(tb, err)
	testenv.WriteFile(tb, path, string(stored))
	return answer
}
