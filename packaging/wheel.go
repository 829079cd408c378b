package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

// anyPython starts each of a wheel's tags. The wheel holds no Python, so only the platform matters.
const anyPython = "py3-none-"

// wheel has the program as a script, which an installer copies to the environment's bin. No interpreter stands before it.
func wheel(r release) (file, error) {
	stem := name + "-" + r.version.pep440
	info := stem + ".dist-info"
	members := []file{
		r.program.under(stem + ".data/scripts"),
		r.licence.under(info + "/licenses"),
		r.notices.under(info + "/licenses"),
		{info + "/METADATA", plainMode, coreMetadata(r)},
		{info + "/WHEEL", plainMode, wheelMetadata(r.platform)},
	}
	content, err := zipped(append(members, record(info+"/RECORD", members)))
	return file{stem + "-" + anyPython + strings.Join(r.platform.wheelTags, ".") + ".whl", plainMode, content}, err
}

func coreMetadata(r release) []byte {
	return fmt.Appendf(nil, `Metadata-Version: 2.4
Name: %s
Version: %s
Summary: %s
License-Expression: %s
License-File: %s
License-File: %s
Description-Content-Type: text/markdown

%s`, name, r.version.pep440, summary, licence, r.licence.path, r.notices.path, r.readme.content)
}

func wheelMetadata(p platform) []byte {
	text := []byte("Wheel-Version: 1.0\nGenerator: " + name + "\nRoot-Is-Purelib: false\n")
	for _, tag := range p.wheelTags {
		text = fmt.Appendf(text, "Tag: %s%s\n", anyPython, tag)
	}
	return text
}

// record lists the members with their hashes and sizes, and itself without.
func record(path string, members []file) file {
	var text []byte
	for _, m := range members {
		sum := sha256.Sum256(m.content)
		text = fmt.Appendf(text, "%s,sha256=%s,%d\n", m.path, base64.RawURLEncoding.EncodeToString(sum[:]), len(m.content))
	}
	return file{path, plainMode, fmt.Appendf(text, "%s,,\n", path)}
}

func zipped(members []file) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.path, Method: zip.Deflate, Modified: archiveTime()}
		header.SetMode(m.mode)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(m.content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
