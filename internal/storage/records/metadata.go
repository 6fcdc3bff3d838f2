package records

import (
	"encoding/base64"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

// annotationBytes holds the stored size of a Record's data, for metadata-only watches.
const annotationBytes = "sluice.dev/bytes"

func setSizeAnnotation(record *api.Record) {
	metav1.SetMetaDataAnnotation(&record.ObjectMeta, annotationBytes, strconv.Itoa(base64.StdEncoding.EncodedLen(len(record.Spec.Data))))
}

// GetStoredSize returns the stored size of the data of record, or 0 if the annotation is missing.
func GetStoredSize(record metav1.Object) int64 {
	bytes, _ := strconv.ParseInt(record.GetAnnotations()[annotationBytes], 10, 64)
	return bytes
}
