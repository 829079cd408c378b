package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"shadowlens/internal/api"
)

// The tests that involve time run on synctest's clock.

func TestAMalformedLineCostsOnlyItself(t *testing.T) {
	s := serve(t, passing).initialized()
	for line, want := range map[string]string{
		"this is not JSON":                                  " -32700",
		`{"jsonrpc":"2.0","id":1,"met`:                      " -32700",
		`{"jsonrpc":"2.0","id":1,"method":"ping"} trailing`: " -32700",
		"\xff\x00":                   " -32700",
		"42":                         " -32600",
		"[]":                         " -32600",
		`{"id":"a","method":"ping"}`: `"a" -32600`,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`:                            " -32600",
		`{"jsonrpc":"2.0","id":2,"method":"nope"}`:                             "2 -32601",
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"x"}}`: "3 -32602",
		"\r\n\uFEFF" + `{"jsonrpc":"2.0","id":4,"method":"ping"}` + "\r":       "4 0",
	} {
		s.send(line + "\n")
		m := s.answer()
		equal(t, line, fmt.Sprintf("%s %d", m.ID, m.Error.Code), want)
	}
	s.send(callLine(9, "{}"))
	equal(t, "decision", s.answer().Result.Report.Decision, api.ApplyPatch)
}

func TestABatchGetsOneArrayAsItsReply(t *testing.T) {
	const (
		ping   = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
		notify = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	)
	slow := strings.TrimSpace(callLine(1, "{}"))
	for name, c := range map[string]struct {
		batch []string
		// then is sent while the batch is under way.
		then string
		want []string
	}{
		"one call":              {batch: []string{ping}, want: []string{"2 0"}},
		"a slow and a fast one": {batch: []string{slow, ping}, want: []string{"1 0", "2 0"}},
		"a bad message":         {batch: []string{"42", ping, notify}, want: []string{" -32600", "2 0"}},
		"an id used twice":      {batch: []string{slow, slow}, want: []string{" -32600", "1 0"}},
		"a cancelled call":      {batch: []string{slow, ping}, then: notify, want: []string{"2 0"}},
		"only notifications":    {batch: []string{notify}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := serve(t, func(context.Context, api.Request, func(api.Progress)) error {
					time.Sleep(100 * time.Millisecond)
					return nil
				}).initialized()
				s.send("[" + strings.Join(c.batch, ",") + "]\n")
				synctest.Wait()
				s.send(c.then + "\n")
				s.in.Close()
				output, _ := io.ReadAll(s.lines)
				var replies []message
				if len(output) > 0 && (json.Unmarshal(output, &replies) != nil || len(replies) == 0) {
					t.Fatalf("want one array that is not empty, got %s", output)
				}
				var got []string
				for _, m := range replies {
					got = append(got, fmt.Sprintf("%s %d", m.ID, m.Error.Code))
				}
				slices.Sort(got)
				equal(t, "replies", got, c.want)
			})
		})
	}
}

func TestAnOversizedRequestIsRefusedByItsID(t *testing.T) {
	s := serve(t, passing).initialized()
	huge := strings.Repeat(`+x = \"]}\\\n`+strings.Repeat(" ", 1011), 33<<10)

	s.send(callLine(1, `{"changed_files":["a.py","]"],"patch_unified_diff":"`+huge+`","request_id":"r1"}`))
	m := s.answer()
	equal(t, "ids", []string{string(m.ID), m.Result.Report.RequestID}, []string{"1", "r1"})
	refused(t, m.Result.Report, api.RejectRequest, api.KindRequest, "over the limit")

	s.send(`{"jsonrpc":"2.0","method":"ping","params":{"x":["` + huge + `"]},"id":2}` + "\n")
	m = s.answer()
	equal(t, "error", fmt.Sprintf("%s %d", m.ID, m.Error.Code), "2 -32600")

	s.send(callLine(3, `{"patch_unified_diff":"`+huge[:1<<20]+`"}`))
	equal(t, "decision", s.answer().Result.Report.Decision, api.ApplyPatch)
}

func TestProgressIsThrottledRisingAndNeverSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, func(_ context.Context, _ api.Request, progress func(api.Progress)) error {
			for i := range 1000 {
				progress(api.Progress{Message: "Checking", Done: i % 300, Total: 300})
				time.Sleep(time.Millisecond)
			}
			progress(api.Progress{Message: "Comparing"})
			time.Sleep(25 * time.Second)
			return nil
		}).initialized()
		s.send(callLine(1, "{}"))

		steps, last := map[string]int{}, 0.0
		for m := s.receive(); m.ID == nil; m = s.receive() {
			equal(t, "rises", m.Params.Progress > last, true)
			last = m.Params.Progress
			steps[strings.Fields(m.Params.Message)[0]]++
		}
		if steps["Checking"] < 3 || steps["Checking"] > 4 || steps["Comparing"] != 3 {
			t.Errorf("got notifications %v; want about 4 a second while busy, then one every 10 seconds", steps)
		}
	})
}

func TestACancelledCallGetsNoAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := make(chan string, 2)
		s := serve(t, hanging(events)).initialized()
		s.send(callLine(1, "{}"))
		<-events
		s.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}` + "\n")
		equal(t, "event", <-events, "cancelled")
		s.in.Close()
		rest, _ := io.ReadAll(s.lines)
		equal(t, "output", string(rest), "")
	})
}

func TestACallInFlightIsAnsweredAfterTheInputEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, func(ctx context.Context, _ api.Request, _ func(api.Progress)) error {
			time.Sleep(2 * time.Second)
			return ctx.Err()
		})
		start := time.Now()
		s.send(handshake + strings.TrimSpace(callLine(1, "{}")))
		s.in.Close()
		s.answer()
		equal(t, "decision", s.answer().Result.Report.Decision, api.ApplyPatch)
		<-s.ended
		equal(t, "lifetime", time.Since(start), 2*time.Second)
	})
}

func TestACallThatOutlastsTheInputSaysThatItDidNotFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, hanging(make(chan string, 2))).initialized()
		s.send(callLine(1, "{}"))
		s.in.Close()
		refused(t, s.answer().Result.Report, api.RequestHumanReview, api.KindTimeout, "input closed")
		<-s.ended
	})
}

func TestAClientThatStopsReadingBlocksNeitherTheCheckNorTheExit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, checked := time.Now(), make(chan time.Duration, 1)
		s := serve(t, func(_ context.Context, _ api.Request, progress func(api.Progress)) error {
			for i := range 3 {
				progress(api.Progress{Message: "Checking", Done: i, Total: 3})
				time.Sleep(time.Second)
			}
			checked <- time.Since(start)
			return nil
		}).initialized()
		s.send(callLine(1, "{}"))
		s.in.Close()
		<-s.ended
		equal(t, "durations", []time.Duration{<-checked, time.Since(start)}, []time.Duration{3 * time.Second, 5 * time.Second})
	})
}

func TestEndingTheContextEndsTheCallsAndTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := make(chan string, 2)
		s := serve(t, hanging(events)).initialized()
		s.send(callLine(1, "{}"))
		<-events
		start := time.Now()
		s.cancel()
		<-s.ended
		equal(t, "event", <-events, "cancelled")
		equal(t, "wait", time.Since(start), 0)
	})
}
