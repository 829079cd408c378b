package requirements

import (
	"slices"
	"strings"
)

// Match returns how many leading parts of an imported name make a module of the requirement's package, or 0 if none do.
// A package that is not installed cannot be asked, so this goes by its name.
//
//	PyYAML                yaml.cyaml            1
//	google-cloud-storage  google.cloud.storage  3
func (r Requirement) Match(imported []string) int {
	known := knownModules(r.Name)
	for count := 1; count <= len(imported); count++ {
		module := strings.Join(imported[:count], ".")
		if slices.Contains(known, module) || known == nil && slices.Contains(likelyModules(r.Name), Normalize(module)) {
			return count
		}
	}
	return 0
}

// Stubbed returns the requirement whose types a package of stubs holds, as requests is for types-requests.
func (r Requirement) Stubbed() (Requirement, bool) {
	name := strings.TrimSuffix(strings.TrimPrefix(r.Name, "types-"), "-stubs")
	return Requirement{Name: name}, name != r.Name
}

// likelyModules returns a distribution's name, and that name without the additions that are customary.
func likelyModules(name string) []string {
	names := []string{name}
	for _, prefix := range []string{"python-", "python3-", "py-", "py", "django-"} {
		names = append(names, strings.TrimPrefix(name, prefix))
	}
	for _, suffix := range []string{"-python", "-py", "py", "-binary", "-client", "-sdk", "-core", "-cpu", "-gpu"} {
		names = append(names, strings.TrimSuffix(name, suffix))
	}
	return names
}

// knownModules returns the modules of a well-known distribution that is not imported by its name, or nil.
func knownModules(name string) []string {
	_, rest, isListed := strings.Cut(renamed, "\n"+name+" ")
	if !isListed {
		return nil
	}
	modules, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(modules)
}

// renamed has a line for each distribution: its normalized name, and its modules.
const renamed = `
antlr4-python3-runtime antlr4
apache-airflow airflow
argon2-cffi argon2
attrs attr attrs
beautifulsoup4 bs4
biopython Bio
cassandra-driver cassandra
discord-py discord
django-cors-headers corsheaders
django-filter django_filters
django-oauth-toolkit oauth2_provider
djangorestframework rest_framework
djangorestframework-simplejwt rest_framework_simplejwt
dnspython dns
factory-boy factory
fpdf2 fpdf
gitpython git
google-api-python-client googleapiclient apiclient
google-auth google.auth google.oauth2
grpcio grpc
grpcio-tools grpc_tools
ipython IPython
markdown-it-py markdown_it
matplotlib matplotlib mpl_toolkits pylab
msgpack-python msgpack
mysql-connector-python mysql.connector
mysqlclient MySQLdb
opencv-contrib-python cv2
opencv-contrib-python-headless cv2
opencv-python cv2
opencv-python-headless cv2
opensearch-py opensearchpy
opentelemetry-api opentelemetry
pdfminer-six pdfminer
pillow PIL
protobuf google.protobuf
psycopg2-binary psycopg2
pycairo cairo
pycryptodome Crypto
pycryptodomex Cryptodome
pygithub github
pygobject gi
pyjwt jwt
pymongo pymongo bson gridfs
pymupdf pymupdf fitz
pynacl nacl
pyopengl OpenGL
pyopenssl OpenSSL
pyserial serial
pysocks socks
python-dateutil dateutil
python-dotenv dotenv
python-json-logger pythonjsonlogger
python-telegram-bot telegram
pyusb usb
pywavelets pywt
pywin32 win32api win32com win32con win32file win32gui pythoncom pywintypes
pyyaml yaml
pyzmq zmq
scikit-image skimage
scikit-learn sklearn
scikit-optimize skopt
setuptools setuptools pkg_resources
social-auth-app-django social_django
social-auth-core social_core
strawberry-graphql strawberry
tortoise-orm tortoise
umap-learn umap
websocket-client websocket
wxpython wx
`
