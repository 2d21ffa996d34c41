// Text, icons and flat colour alike are a texture times a tint.

uniform sampler2D image;

in vec2 uv;
in vec4 tint;
out vec4 colour;

void main() {
    colour = tint * texture(image, uv);
}
