package colonnade_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"colonnade"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	folder, err := os.MkdirTemp("", "weather")
	check(err)
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "weather.cln")

	check(colonnade.Store(path, colonnade.Options{},
		colonnade.NewColumn("city", []string{"Oslo", "Lima"}),
		colonnade.NewColumn("rain", []float64{76.3, 0.1})))
	check(colonnade.Append(path,
		colonnade.NewColumn("city", []string{"Pune"}),
		colonnade.NewNullableColumn("rain", []float64{0}, []bool{false})))

	table, err := colonnade.Open(path)
	check(err)
	defer table.Close()
	fmt.Println(table.Columns())
	fmt.Println(colonnade.Read[string](table, "city"))

	_, err = colonnade.Read[float64](table, "rain")
	fmt.Println(errors.Is(err, colonnade.ErrNull))
	rain, valid, err := colonnade.ReadNullable[float64](table, "rain")
	check(err)
	fmt.Println(rain[0], valid)

	firstTwo, err := table.Slice(0, 2)
	check(err)
	defer firstTwo.Close()
	fmt.Println(colonnade.Read[float64](firstTwo, "rain"))

	// Output:
	// [{city string} {rain float64}] <nil>
	// [Oslo Lima Pune] <nil>
	// true
	// 76.3 [true true false]
	// [76.3 0.1] <nil>
}
