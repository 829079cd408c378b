package vfs

import (
	"time"

	"golang.org/x/sys/unix"
)

// settleTime exceeds the coarsest timestamps of common file systems. A file younger than this
// could change again without changing its stamp.
const settleTime = 2500 * time.Millisecond

// stamp is what stat says of a file. Equal stamps prove equal content, if the file had settled when it was read.
type stamp struct {
	size              int64
	inode             uint64
	modified, changed int64
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{size: stat.Size, inode: stat.Ino, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano()}
}

// settledAt reports whether the stamp of a file that is read at that moment can be trusted later.
// It goes by the change time, which no program can set back.
func (s stamp) settledAt(moment time.Time) bool {
	return s.changed < moment.Add(-settleTime).UnixNano()
}
