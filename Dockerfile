# make image builds the same image without Docker.
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN for program in manager gateway runner; do \
      CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -o /out/sluice-$program ./cmd/$program || exit; \
    done

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /usr/local/bin/
ENV PATH=/usr/local/bin
USER 65532:65532
CMD ["sluice-manager"]
