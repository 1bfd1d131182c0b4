// Names that would be markup if they were not kept as text, in a dialect that Atoll does not know.
func.func @"</script><b>f"(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = "toy.scale"(%x) {note = "<img src=x onerror='window.ran = 1'>"} : (tensor<4xf32>) -> tensor<4xf32> loc("<script>window.ran = 1</script>")
  %b = "toy.loop"(%a) ({
  ^bb0(%i: tensor<4xf32>):
    %c = "toy.shift"(%i, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc("layer/\"] n9 [label=\"\\N &amp;\0A")
    %d = "toy.shift"(%c, %x) {device = "<!--<script>"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> loc("layer/second")
    "toy.next"(%d) : (tensor<4xf32>) -> ()
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return %b : tensor<4xf32>
}
